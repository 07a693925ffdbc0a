"""Trains a small GAN in the old style, and prints a digest of its weights."""

import hashlib

import numpy as np
import torch
from torch import nn
from torch.autograd import Variable

torch.manual_seed(0)
np.random.seed(0)
cuda = False
Tensor = torch.cuda.FloatTensor if cuda else torch.FloatTensor
Labels = torch.cuda.LongTensor if cuda else torch.LongTensor

maker, critic, classes = nn.Linear(4, 6), nn.Sequential(nn.Linear(6, 1), nn.Sigmoid()), nn.Embedding(3, 4)
weights = [*maker.parameters(), *critic.parameters(), *classes.parameters()]
optimizer = torch.optim.SGD(weights, lr=0.1)
for images in torch.utils.data.DataLoader(torch.rand(16, 6, dtype=torch.float64), batch_size=4, shuffle=True):
    real = Variable(Tensor(images.size(0), 1).fill_(0.9), requires_grad=False)
    noise = Variable(Tensor(np.random.normal(0, 1, (images.shape[0], 4))))
    noise = noise * classes(Labels(np.random.randint(0, 3, 4))) + Tensor(4, 4).normal_()
    both = critic(maker(noise)) * critic(Variable(images.type(Tensor)))
    optimizer.zero_grad()
    nn.functional.binary_cross_entropy(both, real).backward()
    optimizer.step()
print(hashlib.sha256(b"".join(weight.detach().numpy().tobytes() for weight in weights)).hexdigest())
