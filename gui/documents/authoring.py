"""Makes, rewords, reorders and deletes a lesson's stages, from what is on the screen."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.experiment.description import Experiment, Stage
from descent_lab.core.experiment.stages import MAX_STAGES
from descent_lab.gui.dialogs.question import StageDialog
from descent_lab.gui.model.lesson import Lesson


class Authoring:
    """Each change is one edit of the experiment, which undo takes back."""

    def __init__(
        self, window: QWidget, lesson: Lesson, sliders: Callable[[int | None], list[str]]
    ) -> None:
        """`sliders` names those of a run, or with None the problem's, for a goal that has none."""
        self._window, self._lesson, self._session = window, lesson, lesson.session
        self._sliders = sliders

    def add(self) -> None:
        """Make the screen a new stage after this one, which goes back to how it was found."""
        screen, view_state = self._session.on_screen(), self._lesson.view_state
        if len(screen.stages) >= MAX_STAGES:
            text = tr("A lesson has at most {most} stages.", most=MAX_STAGES)
            view_state.failed.emit(InputError(text))
            return
        is_at_end = self._lesson.playback.playing or view_state.step >= view_state.whole.steps
        stage = Stage("", screen.scene, None if is_at_end else view_state.step)
        place = screen.stage + 1 if screen.stages else 0
        self._ask(tr("New stage"), stage, slice(place, place))

    def edit(self) -> None:
        """Reword this stage, and make it show what is on the screen."""
        screen, chosen = self._session.on_screen(), self._lesson.playback.chosen_step
        stage = screen.stages_as_left[place := screen.stage]
        if chosen is not None and not stage.question:
            stage = replace(stage, until=chosen)
        self._ask(tr("Stage {number}", number=place + 1), stage, slice(place, place + 1))

    def move(self, places: int) -> None:
        screen = self._session.on_screen()
        stages, place = screen.stages_as_left, screen.stage + places
        stages.insert(place, stages.pop(screen.stage))
        self._session.edit(screen.with_stages(stages, place))

    def delete(self) -> None:
        """Remove this stage. The others show what they did, and the last leaves its scene."""
        screen = self._session.on_screen()
        stages = screen.stages_as_left
        del stages[screen.stage]
        self._session.edit(screen.with_stages(stages, min(screen.stage, len(stages) - 1)))

    def _ask(self, title: str, stage: Stage, places: slice) -> None:
        take = partial(self._put, self._session.on_screen(), places)
        result = self._lesson.view_state.whole
        StageDialog(self._window, title, stage, result, take, self._sliders).open()

    def _put(self, screen: Experiment, places: slice, stage: Stage) -> None:
        stages = list(screen.stages)
        stages[places] = [stage]
        self._session.edit(screen.with_stages(stages, places.start))
