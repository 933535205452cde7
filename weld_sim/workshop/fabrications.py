"""Random work that is fitted up for welding."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from weld_core.curves import tangents
from weld_core.geometry import Array
from weld_sim.meshes import loft
from weld_sim.painting.brush import Brush
from weld_sim.parts import make_part
from weld_sim.ranges import TRAINING
from weld_sim.workshop.pieces import Joint, Piece, Stock, Work, X, Y, Z, circle, slab, turned

_STOCKS: tuple[Stock, Stock] = ("steel", "other steel")


def _edges(brush: Brush, thickness: float) -> tuple[str, list[Array], float]:
    """The kind of joint, each side's edge in (away, up) from below, and the root's height."""
    choice, broken = brush.rng.random(), thickness * brush.between(0.01, 0.12)
    square = np.array([(0, 0), (0, thickness - broken), (broken, thickness)])
    if choice < 0.3:
        return "butt", [square, square], thickness
    root = thickness * (brush.between(0.05, 0.35) if brush.chance(0.75) else 0.55)
    depth, slope = thickness - root, np.tan(np.radians(brush.rng.uniform(15, 48)))
    if choice < 0.88:
        bevel = np.array([(0, 0), (0, root), (depth * slope, thickness)])
        return "v_groove", [bevel, square if choice < 0.37 else bevel], root
    angle, radius = np.linspace(0, 1.35, 10), depth * brush.rng.uniform(0.2, 0.5)
    arc = np.column_stack([radius * np.sin(angle), root + radius * (1 - np.cos(angle))])
    edge = np.vstack([(0, 0), arc, (arc[-1, 0] + 0.22 * (thickness - arc[-1, 1]), thickness)])
    return "v_groove", [edge, edge], root


def _halves(brush: Brush, thickness: float) -> tuple[str, list[Array], float, float, float]:
    """The kind, both outlines in (y, up), the root's height, the gap and the mouth."""
    kind, edges, root = _edges(brush, thickness)
    gap = brush.between(0.2, 4) if kind == "butt" or brush.chance(0.75) else 0.03
    width, outlines = brush.between(35, 300) + thickness, []
    for side, edge in zip((-1, 1), edges, strict=True):
        far = width * brush.between(0.8, 1.25)
        outline = np.vstack([(far, 0), edge, (far, thickness)])
        outlines.append((outline + (gap / 2, brush.between(0.01, 0.6))) * (side, 1))
    return kind, outlines, root, gap, gap + edges[0][-1, 0] + edges[1][-1, 0]


def _extruded(brush: Brush, outline: Array, length: float) -> Array:
    """Along x, with ends that do not quite line up and a gap that is not quite even."""
    ends = np.array([-1, 1]) * length / 2 + brush.rng.normal(0, 0.006 * length, 2)
    opening = np.sign(outline[:, 0].mean()) * brush.rng.exponential(0.1, 2)
    rings = [np.insert(outline + (y, 0), 0, x, axis=1) for x, y in zip(ends, opening, strict=True)]
    return loft(np.array(rings))


def _plates(brush: Brush) -> Work:
    thickness, length = brush.between(2, 30), brush.between(70, 700)
    kind, outlines, root, gap, mouth = _halves(brush, thickness)
    lift = brush.between(2, 25) * brush.chance(0.5)
    pieces = [
        Piece(_extruded(brush, outline + (0, lift), length), stock)
        for outline, stock in zip(outlines, _STOCKS, strict=True)
    ]
    if lift and brush.chance(0.4):
        pieces.append(slab((-0.49 * length, -15, 0), (0.49 * length, 15, lift), "tool"))
    ends = [(side * length / 2, 0, lift + root) for side in (-1, 1)]
    return Work(pieces, [Joint.along(kind, ends, Z, gap, mouth)])


def _pipes(brush: Brush) -> Work:
    bore = brush.between(15, 400)
    thickness = min(brush.between(2.5, 25), bore / 2)
    kind, outlines, root, gap, mouth = _halves(brush, thickness)
    middle, spokes = (bore + thickness) * Z, circle(1.0, 192)[:, [0, 2, 1]]
    pieces = [
        turned(outline[:, ::-1] + (bore, 0), middle, stock, Y)
        for outline, stock in zip(outlines, _STOCKS, strict=True)
    ]
    return Work(pieces, [Joint.along(kind, middle + (bore + root) * spokes, spokes, gap, mouth)])


def _open_corner(brush: Brush) -> Work:
    """Two plates that meet at their inner edges, like a roof."""
    thickness, length, width = brush.between(2, 12), brush.between(80, 500), brush.between(40, 150)
    gap, down = brush.between(0.05, 1.5), np.exp(-1j * np.radians(brush.rng.uniform(35, 50)))
    height = -width * down.imag
    corners = np.array([width, 0, 1j * thickness, width + 1j * thickness]) * down + gap / 2
    outline, pieces = np.column_stack([corners.real, corners.imag + height]), []
    for side, stock in zip((-1, 1), _STOCKS, strict=True):
        face = np.array([0, -side * down.imag, down.real])
        pieces.append(Piece(_extruded(brush, outline * (side, 1), length), stock, axis=face))
    ends = [(side * length / 2, 0, height) for side in (-1, 1)]
    return Work(pieces, [Joint.along("corner", ends, Z, gap, 1.4 * thickness)])


def _fillet(start: ArrayLike, stop: ArrayLike, normal: Array) -> Joint:
    return Joint.along("fillet", np.array([start, stop]), normal)


def _ribs(brush: Brush) -> Work:
    """Stiffeners on a plate, which may end against a wall and may be cut to gussets."""
    rng, (half, depth) = brush.rng, (brush.between(50, 250), brush.between(40, 160))
    top, web, height = brush.between(3, 15), brush.between(3, 14), brush.between(25, 140)
    pieces, joints = [slab((-half, -depth, 0), (half, depth, top), "steel")], []
    gap, walled = brush.between(0.03, 1.2), brush.chance(0.4)
    start, stop = half * np.array([-1, 1]) * (1 if brush.chance(0.4) else rng.uniform(0.5, 0.9))
    if walled:
        start = max(start, web - half)
        low, high = (start - gap - web, -depth, top + gap), (start - gap, depth, top + height * 1.2)
        pieces.append(slab(low, high, "steel"))
        for x, side in ((start, 1), (low[0], -1))[: 1 + (low[0] > 8 - half)]:
            joints.append(_fillet((x, -depth, top), (x, depth, top), Z + side * X))
    tip = height * (rng.uniform(0.1, 0.4) if walled and brush.chance(0.5) else 1)
    shape = [(start, top + gap), (stop, top + gap), (stop, top + tip), (start, top + height)]
    for y in ([0], [0], [0, 0.6 * depth], [0, -0.6 * depth, 0.6 * depth])[rng.integers(4)]:
        rings = np.array([np.insert(shape, 1, y + side * web / 2, axis=1) for side in (-1, 1)])
        pieces.append(Piece(loft(rings), "other steel", axis=Y))
        for side, ring in zip((-1, 1), rings - gap * Z, strict=True):
            joints.append(_fillet(ring[0], ring[1], Z + side * Y))
            if walled:
                joints.append(_fillet(ring[0], ring[3], X + side * Y))
    return Work(pieces, joints)


def _rounded_box(half_x: float, half_y: float, radius: float) -> Array:
    """A closed, level outline of a hollow section."""
    ring = circle(radius, 32)[:-1] + np.roll(circle(radius, 32)[:-1], -1, axis=0)
    ring = ring / 2 + np.sign(ring) * (half_x - radius, half_y - radius, 0)
    return np.vstack([ring, ring[0]])


def _tube(brush: Brush) -> Work:
    """A round or square tube on a plate or a square tube, or a branch on a pipe."""
    half, wall, choice = brush.between(12, 70), brush.between(1.5, 5), brush.rng.random()
    reach, length = half * brush.rng.uniform(1.25, 3), half * brush.between(2, 8)
    is_round = choice < 0.2 or brush.chance(0.5)
    foot = circle(half) if is_round else _rounded_box(half, half * brush.between(0.6, 1), 2 * wall)
    outward = np.cross(tangents(foot), Z)
    outward[[0, -1]] = (outward[0] + outward[-1]) / 2
    if choice < 0.2:
        radius = half * brush.between(1.03, 2.5)
        hollow = [(radius, -length), (radius, length), (radius - wall, length)]
        base = turned([*hollow, (radius - wall, -length)], radius * Z, "steel", Y)
        foot[:, 2] = radius + np.sqrt(radius**2 - foot[:, 0] ** 2)
    elif choice < 0.45:
        reach = half * brush.rng.uniform(1.15, 1.8)
        section = _rounded_box(reach, reach, 0.12 * reach)[:-1, [2, 0, 1]] + reach * Z
        ends = np.array([section - length * X, section + length * X])
        base, foot[:, 2] = Piece(loft(ends), "steel", "profile", X), 2 * reach
    else:
        foot[:, 2] = brush.between(3, 16)
        base = slab((-reach, -reach, 0), (reach, reach, foot[0, 2]), "steel")
    low = foot + brush.between(0.03, 1) * Z
    high = foot * (1, 1, 0) + (foot[:, 2].max() + half * brush.between(0.8, 6)) * Z
    walls = loft(np.stack([low, high, high - wall * outward, low - wall * outward], axis=1))
    tube = Piece(walls, "other steel", "round" if is_round else "profile")
    return Work([base, tube], [Joint.along("fillet", foot, outward + Z)])


def _cell_part(brush: Brush) -> Work:
    name = str(brush.rng.choice(["lap", "lap", "lap", "fillet", "corner", "l_butt", "round_butt"]))
    part = make_part(name, brush.rng, np.zeros(3), TRAINING)
    pieces = [Piece(1000 * plate, stock) for plate, stock in zip(part.plates, _STOCKS, strict=True)]
    return Work(pieces, [Joint.along(part.joint, 1000 * part.seam, part.normals)])


def _one_piece(brush: Brush) -> Work:
    """A plate or a pipe, with edges but no joint."""
    half, depth, wall = brush.between(50, 300), brush.between(25, 150), brush.between(2, 20)
    if brush.chance(0.3):
        outline = [(depth, -half), (depth, half), (depth - wall, half), (depth - wall, -half)]
        return Work([turned(outline, depth * Z, "steel", Y)], [])
    bevel = wall * brush.rng.random() * brush.chance(0.4)
    outline = [(-depth, 0), (depth, 0), (depth, wall / 5), (depth - bevel, wall), (-depth, wall)]
    return Work([Piece(_extruded(brush, np.array(outline), 2 * half), "steel")], [])


_SHARES: dict[Callable[[Brush], Work], float] = {
    _plates: 0.33,
    _pipes: 0.15,
    _open_corner: 0.04,
    _ribs: 0.16,
    _tube: 0.15,
    _cell_part: 0.1,
    _one_piece: 0.07,
}


def make_work(brush: Brush) -> Work:
    """Any of them."""
    return [*_SHARES][brush.rng.choice(len(_SHARES), p=[*_SHARES.values()])](brush)
