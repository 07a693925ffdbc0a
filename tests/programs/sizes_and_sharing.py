"""Prints what the obvious rewrite would change: shapes, shared memory, graphs and defaults."""

import json

import numpy as np
import torch
from torch.autograd import Variable


def show(tensor):
    print(tensor.dtype, tuple(tensor.shape), tensor.device, tensor.requires_grad)


def make(argument):
    return torch.FloatTensor(argument)  # stays


base = torch.ones(2, 3, dtype=torch.float64, requires_grad=True)
for made in (torch.FloatTensor(), torch.LongTensor(3), torch.Tensor(base.shape), torch.Tensor((2, 3)), base.new(4)):
    show(made)
for argument in json.loads("[3, [3]]"):
    show(make(argument))
show(Variable(base * 2))

array = np.zeros(3, dtype=np.float32)
shared, copied = torch.FloatTensor(array), torch.DoubleTensor(array)
array[0] = 7
print(shared.tolist(), copied.tolist())

torch.set_default_tensor_type(torch.DoubleTensor)
with torch.device("meta"):
    show(torch.Tensor([1, 2]))
    show(torch.FloatTensor(2, 2).zero_())
