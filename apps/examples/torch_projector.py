"""The projector as a step of PyTorch's autograd. This fits an image to its own projections.

Every rank has its own lines and the same image. The back projection sums over all ranks, so the
image's gradient is that of all ranks' losses together.

Where both PyTorch and Skelter have an NVIDIA GPU, the tensors stay on it. Elsewhere they are on the
host, and the projector gives NumPy arrays, which as_tensor wraps."""

from typing import Any

import numpy as np
import skelter
import torch
from skelter import pet


class Project(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(saved: Any, image: torch.Tensor, projector: pet.Projector) -> torch.Tensor:
        saved.projector = projector
        return torch.as_tensor(projector.forward(image.detach())).to(image)

    @staticmethod
    def backward(saved: Any, values: torch.Tensor) -> tuple[torch.Tensor, None]:
        return torch.as_tensor(saved.projector.back(values.detach())).to(values), None


def choose_device(context: skelter.Context) -> str:
    try:
        first_gpu = context.cuda_devices()[0]
    except skelter.Error:
        return "cpu"
    return f"cuda:{first_gpu}" if torch.cuda.is_available() else "cpu"


def main(context: skelter.Context) -> None:
    device = choose_device(context)
    random = np.random.default_rng(context.rank)
    through, direction = random.uniform(-8, 8, (2, 3000, 3))
    grid = pet.Grid((8, 8, 8), (2, 2, 2))
    projector = pet.Projector(context, grid, through - 50 * direction, through + 50 * direction)
    truth = torch.linspace(0, 1, 512, device=device).reshape(grid.size)
    measured = Project.apply(truth, projector)

    image = torch.zeros(grid.size, device=device, requires_grad=True)
    optimizer = torch.optim.Adam([image], lr=0.05)
    for _ in range(200):
        optimizer.zero_grad()
        ((Project.apply(image, projector) - measured) ** 2).sum().backward()
        optimizer.step()
    if context.rank == 0:
        print(f"on {device}, the largest error is {(image - truth).abs().max():.4f}")


if __name__ == "__main__":
    with skelter.Context() as job:
        main(job)
