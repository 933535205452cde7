"""The choice of a planning back end, which is the cell file's alone."""

from dataclasses import replace

from weld_core.cell import Cell, PlannerName
from weld_core.errors import Refusal
from weld_planning.motion import Motion
from weld_planning.planner import Planner


def with_planner(cell: Cell, name: PlannerName) -> Cell:
    """The same cell, asking for another back end."""
    robot = cell.settings.robot.model_copy(update={"planner": name})
    return replace(cell, settings=cell.settings.model_copy(update={"robot": robot}))


def make_planner(cell: Cell) -> Planner:
    """The back end that ``robot.planner`` names. There is no falling back to the other.

    Raises:
        Refusal: The cell asks for MoveIt, and it cannot be loaded.
    """
    # Each brings its own build of OMPL, so only the one that is wanted is loaded.
    if cell.settings.robot.planner == "embedded":
        from weld_planning.embedded import EmbeddedPlanner

        return EmbeddedPlanner(cell)
    try:
        from weld_planning.moveit_backend import MoveItPlanner

        return MoveItPlanner(cell)
    except (ImportError, RuntimeError) as error:
        raise Refusal(
            f"the cell file asks for MoveIt, which cannot be loaded ({error}); source a ROS 2 "
            "installation that has moveit_py, or set robot.planner to embedded"
        ) from error


def make_motions(cell: Cell) -> dict[str, Motion]:
    """One for each procedure, by name. Those with the same stick-out share a back end."""
    planners: dict[float, Planner] = {}
    motions = {}
    for name, procedure in cell.settings.procedures.items():
        own = cell.using(name)
        if procedure.stick_out_mm not in planners:
            planners[procedure.stick_out_mm] = make_planner(own)
        motions[name] = Motion(own, planners[procedure.stick_out_mm])
    return motions
