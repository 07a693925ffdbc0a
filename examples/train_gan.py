"""A training step in the style of 2018. Try `castlint check --diff examples`."""

import numpy as np
import torch
from torch.autograd import Variable

cuda = torch.cuda.is_available()
Tensor = torch.cuda.FloatTensor if cuda else torch.FloatTensor


def generator_loss(generator, discriminator, batch_size):
    noise = Variable(Tensor(np.random.normal(0, 1, (batch_size, 100))))
    real = Tensor(batch_size, 1).fill_(1.0)
    return torch.nn.functional.binary_cross_entropy(discriminator(generator(noise)), real)
