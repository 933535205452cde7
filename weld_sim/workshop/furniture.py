"""What surrounds the work: a bench, clamps, and things that were left lying about."""

from dataclasses import replace

import numpy as np

from weld_core.geometry import Array, apply, pose, rotate
from weld_sim.meshes import box, tube
from weld_sim.painting.brush import Brush
from weld_sim.workshop.pieces import Piece, Stock, Z, slab, turned


def _placed(piece: Piece, at: Array, yaw: float) -> Piece:
    move = pose(at, (0, 0, yaw))
    return replace(
        piece,
        triangles=apply(move, piece.triangles),
        axis=rotate(move, piece.axis),
        origin=apply(move, piece.origin),
    )


def bench(brush: Brush, size: float) -> list[Piece]:
    """A plain or slotted top that reaches at least ``size`` from the origin, over a floor."""
    half = size * np.array([brush.between(1, 5), brush.between(1, 8)])
    thickness, yaw = brush.between(10, 40), brush.rng.uniform(0, np.pi) * brush.chance(0.7)
    top = slab((*-half, -thickness), (*half, 0), "bench")
    if brush.chance(0.25):
        pitch = max(brush.between(50, 160), size / 8)
        bar, first = pitch * brush.rng.uniform(0.7, 0.93), brush.rng.uniform(0, pitch) - half[0]
        bars = [
            box((x, 0, -thickness / 2), (bar, 2 * half[1], thickness))
            for x in np.arange(first, half[0], pitch)
        ]
        top = replace(top, triangles=np.concatenate([*bars, top.triangles - thickness * Z]))
    floor = slab(
        (-30 * size, -30 * size, -2 * size - 99), (30 * size, 30 * size, -2 * size - 90), "floor"
    )
    return [_placed(top, np.zeros(3), yaw), *[floor][: brush.chance(0.6)]]


def _thing(brush: Brush, size: float, stock: Stock) -> Piece:
    """A block, a cup or bottle, a tray, or a cable, at the origin."""
    rng, choice = brush.rng, brush.rng.random()
    half = size * np.array([brush.between(0.3, 1), brush.between(0.15, 1), brush.between(0.04, 1)])
    if choice < 0.4:
        return slab(-half * (1, 1, 0), half * (1, 1, 2), stock)
    if choice < 0.7:
        heights = np.linspace(0, 3 * half[2], 12)
        radii = half[1] * (1 + rng.uniform(0, 0.4) * np.sin(heights / half[2] + rng.uniform(0, 7)))
        outside = np.column_stack([radii, heights])
        inside = outside[:0:-1] * (0.9 * brush.chance(0.6), 1)
        return turned(np.vstack([outside, inside, (0, heights[1]), (0, 0)]), (0, 0, 0), stock)
    if choice < 0.85:
        x, y, z = half * (2, 2, 0.6)
        walls = [box((side * x, 0, z / 2), (size / 30, 2 * y, z)) for side in (-1, 1)]
        walls += [box((0, side * y, z / 2), (2 * x, size / 30, z)) for side in (-1, 1)]
        return Piece(np.concatenate([box((0, 0, 0), (2 * x, 2 * y, size / 30)), *walls]), stock)
    t, radius = np.linspace(-1, 1, 40), size * brush.between(0.015, 0.08)
    bends = rng.normal(0, 0.6) * t**2 + 0.2 * np.sin(t * rng.uniform(2, 6))
    return Piece(tube(np.column_stack([2 * size * t, size * bends, radius + 0 * t]), radius), stock)


def clutter(brush: Brush, count: int, size: float, clear: Array) -> list[Piece]:
    """Things of about ``size``, outside the box whose half-sides are ``clear``."""
    pieces = []
    stocks: tuple[Stock, ...] = ("thing", "other thing", "tool")
    for _ in range(count):
        piece = _thing(brush, size * brush.between(0.3, 1), stocks[brush.rng.integers(3)])
        at = np.append(brush.rng.uniform(-1, 1, 2) * (clear + 2.2 * size), 0)
        piece = _placed(piece, at, brush.rng.uniform(0, np.pi))
        flat = piece.triangles.reshape(-1, 3)[:, :2]
        if not clear.any() or ((flat.min(axis=0) > clear) | (flat.max(axis=0) < -clear)).any():
            pieces.append(piece)
    return pieces


def clamp(brush: Brush, foot: Array, away: Array) -> list[Piece]:
    """A bolted strap that presses on ``foot``, and points away from the joint."""
    half, height = brush.between(7, 16), brush.between(4, 16)
    stock: Stock = "tool" if brush.chance(0.6) else "thing"
    bolt = [(0, 0), (half / 2, 0), (half / 2, height + half), (0, height + half)]
    parts = [
        slab((0, -half, 0), (7 * half, half, height), stock),
        turned(bolt, (3 * half, 0, 0), "tool"),
    ]
    return [_placed(part, foot, np.arctan2(away[1], away[0])) for part in parts]
