"""Trains a two-layer graph network twice, with Tulle's kernels and with plain PyTorch, and compares the losses."""

import sys
from collections.abc import Callable

import torch

import tulle

VERTICES, FEATURES, HIDDEN, CLASSES = 600, 16, 32, 3
Network = Callable[..., torch.Tensor]

# A convolution, which averages over each vertex's neighbours, and then attention over the same edges.
convolution = tulle.compile("""
    Z(j,h) = X(j,f) * W(f,h)
    d(i)   = A(i,j)
    H(i,h) = max(sum[j](A(i,j) * Z(j,h)) / d(i) + b(h), 0)""")
attention = tulle.compile("""
    Z(j,c) = H(j,h) * V(h,c)
    S(i,j) = pattern(A(i,j)) * Z(i,c) * Z(j,c)
    m(i)   = max[j in A(i,j)](S(i,j))
    E(i,j) = pattern(A(i,j)) * exp(S(i,j) - m(i))
    z(i)   = E(i,j)
    O(i,c) = E(i,j) * Z(j,c) / z(i)""")


def with_tulle(A: torch.Tensor, X: torch.Tensor, W: torch.Tensor, b: torch.Tensor, V: torch.Tensor) -> torch.Tensor:
    return attention(A=A, H=convolution(A=A, X=X, W=W, b=b), V=V)


def with_pytorch(A: torch.Tensor, X: torch.Tensor, W: torch.Tensor, b: torch.Tensor, V: torch.Tensor) -> torch.Tensor:
    cells = A.to_dense()
    Z = torch.relu(cells @ (X @ W) / cells.sum(1, keepdim=True) + b) @ V
    return torch.softmax((Z @ Z.T).masked_fill(cells == 0, -torch.inf), 1) @ Z


def train(network: Network) -> list[float]:
    """The task is to find the communities of a random graph from noisy features."""
    torch.manual_seed(0)
    labels = torch.arange(VERTICES) % CLASSES
    chance = torch.where(labels[:, None] == labels, 0.03, 0.003) + torch.eye(VERTICES)
    A = (torch.rand(VERTICES, VERTICES) < chance).float().to_sparse_csr()
    X = torch.randn(CLASSES, FEATURES)[labels] + 3 * torch.randn(VERTICES, FEATURES)
    weights = [
        (0.1 * torch.randn(shape)).requires_grad_() for shape in ((FEATURES, HIDDEN), (HIDDEN,), (HIDDEN, CLASSES))
    ]
    optimiser = torch.optim.SGD(weights, lr=0.2)
    losses = []
    for _ in range(40):
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(network(A, X, *weights), labels)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return losses


if __name__ == "__main__":
    ours, theirs = train(with_tulle), train(with_pytorch)
    print("step   Tulle  PyTorch")
    for step in range(0, len(ours), 5):
        print(f"{step:4} {ours[step]:7.4f} {theirs[step]:8.4f}")
    follows = all(abs(a - b) < 1e-3 for a, b in zip(ours, theirs, strict=True))
    sys.exit(0 if follows and ours[-1] < ours[0] / 2 else 1)
