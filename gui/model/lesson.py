"""Takes the window through a lesson's stages, and keeps the guesses."""

from collections.abc import Iterator

from PySide6.QtCore import QObject, Signal

from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.experiment.description import Experiment, Stage
from descent_lab.core.experiment.questions import Question
from descent_lab.core.experiment.stages import in_stage
from descent_lab.core.reporting.judging import Guess, Judgement, judge
from descent_lab.gui.model.playback import Playback
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import Study


class Lesson(QObject):
    """A lesson shows one stage at a time. A question is first asked, and then revealed."""

    changed = Signal()
    arrived = Signal()
    """Another stage is shown, with a view of its own."""
    finished = Signal()
    """The last stage has been reached from the one before, and the user has answered something."""

    def __init__(self, session: Session, playback: Playback) -> None:
        super().__init__(session)
        self.session, self.playback, self.view_state = session, playback, session.view_state
        self.is_revealed = False
        self.guesses: dict[int, Guess] = {}
        self._answered: dict[int, Experiment] = {}
        """By their stages, the settings at which the user answered."""
        self._written: dict[tuple[str, str], Experiment] = {}
        """By a stage's words, the settings with which they were first shown."""
        self.opens_at_end = False
        """Whether the next lesson to open is being entered backwards."""
        self._shown: tuple[object, ...] = ()
        self._left: Experiment | None = None
        self._is_going_back = False
        self._refused: int | None = None
        """A stage that could not be shown, which the next turn steps over."""
        self._judging: Study[Judgement] = Study(self.view_state, self)
        self._judging.advanced.connect(self._take_judgement)
        session.committed.connect(self._follow)

    @property
    def experiment(self) -> Experiment:
        return self.view_state.result.experiment

    @property
    def stage(self) -> Stage | None:
        return self.experiment.stages[self.experiment.stage] if self.experiment.stages else None

    @property
    def question(self) -> Question | None:
        return self.stage.question if self.stage else None

    @property
    def is_asking(self) -> bool:
        return self.question is not None and not self.is_revealed

    @property
    def guess(self) -> Guess:
        """Return the guess, unless it was about other settings."""
        then = self._answered.get(self.experiment.stage) if self.is_revealed else None
        is_stale = then and not then.runs_as(self.experiment)
        return None if is_stale else self.guesses.get(self.experiment.stage)

    @property
    def is_as_written(self) -> bool:
        """Tell whether the settings are those that the stage's words are about."""
        words = (self.stage.say, self.stage.why) if self.stage else ("", "")
        is_goal = self.question is not None and not self.question.hides_the_runs
        return is_goal or self._written.get(words, self.experiment).runs_as(self.experiment)

    @property
    def is_solved_next(self) -> bool:
        """Tell whether this is an open goal, and the next stage only sets its sliders."""
        is_open_goal = self.is_asking and self.view_state.hidden_after is None
        return is_open_goal and self._solves_a_goal(self.experiment.stage + 1)

    def _solves_a_goal(self, place: int) -> bool:
        if not 0 < place < len(stages := self.experiment.stages):
            return False
        goal, later = stages[place - 1 : place + 1]
        here, there = goal.scene, later.scene
        is_same = (here.view.sliders, here.rules) == (there.view.sliders, there.rules)
        is_same &= here.source == there.source or "problem." in str(here.view.sliders)
        is_same &= goal.question is not None and not goal.question.hides_the_runs
        return is_same and later.has_plots and not (later.question or here.runs_as(there))

    @property
    def why(self) -> str:
        """Return the stage's explanation. A solution has that of its goal, which was skipped."""
        place = self.experiment.stage
        if not (self.stage and self.is_as_written):
            return ""
        return self.experiment.stages[place - self._solves_a_goal(place)].why

    @property
    def has_more_to_tell(self) -> bool:
        """Tell whether the next press stays at this stage, for its answer or its goal's hint."""
        has_hint = bool(self.stage and self.stage.why) and not self.is_solved_next
        return self.is_asking and (has_hint or self.view_state.hidden_after is not None)

    def judgement(self) -> Judgement | str:
        """Return the judgement of the guess, or else why there is none. It is "" for a while."""
        stage, result = self.stage, self.view_state.whole
        guess = None if self.is_asking else self.guess
        if not (stage and (question := stage.question) and self.view_state.is_complete):
            return ""

        def work(progress: Progress) -> Iterator[Judgement]:
            try:
                yield judge(question, result, guess, stage.until or 0)
            except InputError as error:
                raise in_stage(result.experiment.stage, error) from None

        return self._judging.get((result, guess), work) or self._judging.failure

    def propose(self, guess: Guess) -> None:
        """Note a guess, which counts once the question is revealed."""
        self.guesses[self.experiment.stage] = guess
        self.changed.emit()

    def reveal(self) -> None:
        """Show the runs, and play them on from where the question was asked."""
        if self.is_asking and (stage := self.stage):
            if self.guess is not None:
                self._answered[self.experiment.stage] = self.experiment
            self._set_revealed(True)
            if stage.question and stage.question.hides_the_runs:
                self.playback.play_between(stage.until or 0, stage.rest)
            self._note_if_finished()

    def turn(self, direction: int) -> bool:
        """Go one press on or back, and tell whether the lesson had that far to go."""
        place = self.experiment.stage if self._refused is None else self._refused
        if direction > 0 and self.has_more_to_tell:
            self.reveal()
        elif direction < 0 and self.is_revealed and self._refused is None:
            self.guesses.pop(place, None)
            self._settle(is_revealed=False)
        elif 0 <= place + direction < len(self.experiment.stages):
            self.go_to(place + direction, is_going_back=direction < 0)
        else:
            return False
        return True

    def go_to(self, place: int, is_going_back: bool = False) -> None:
        """Show a stage. Going back, it is shown as it was left, with nothing to play or ask."""

        def complain(error: InputError) -> None:
            self._refused, self._left, self._is_going_back = place, None, False
            self.view_state.failed.emit(in_stage(place, error))

        self.session.turning.emit()
        self._left = self.session.on_screen()
        self._is_going_back = is_going_back
        self.session.reload(lambda: None, complain, self._left.at_stage(place), checks_data=False)

    def take_over(self, earlier: "Lesson") -> None:
        """Go on from where a lesson in another language was."""
        self.guesses, self._shown = earlier.guesses, earlier._shown
        self._answered, self._written = earlier._answered, earlier._written
        self._set_revealed(earlier.is_revealed)

    def begin(self) -> None:
        """Play the stage of an experiment that has just been opened."""
        is_at_end, self.opens_at_end = self.opens_at_end, False
        if stage := self.stage:
            self.playback.play_between(0, stage.until)
            if is_at_end:
                self.go_to(len(self.experiment.stages) - 1, is_going_back=True)

    def _follow(self) -> None:
        """Take up the stage that a turn, an undo or an edit of the stages has put on show."""
        experiment, stage, before = self.experiment, self.stage, self._shown
        left, is_back = self._left, self._is_going_back
        self._left, self._is_going_back, self._refused = None, False, None
        asked = stage and (stage.question, stage.until, stage.then)
        self._shown = self.session.document, len(experiment.stages), experiment.stage, asked
        if self._shown[:2] != before[:2] or (self._shown[2] == before[2] and asked != before[3]):
            self.guesses, self._answered, self._written = {}, {}, {}
        if stage:
            self._written.setdefault((stage.say, stage.why), experiment)
        if not stage or self._shown[0] not in before[:1]:
            self._set_revealed(False)
        elif left or self._shown != before:
            position = self.view_state.position
            if not is_back:
                self.guesses.pop(experiment.stage, None)
            self.view_state.switches = experiment.view.switches
            self._settle(is_revealed=is_back)
            self.view_state.changed.emit()
            self.arrived.emit()
            if left and not is_back:
                goes_on = left.runs_as(experiment) and position <= self.view_state.position
                self.playback.play_between(position if goes_on else 0, stage.until)
                self._note_if_finished()
        self.changed.emit()

    def _take_judgement(self) -> None:
        judgement = self._judging.value
        if judgement and judgement.is_right and self.question and not self.question.hides_the_runs:
            self._answered[self.experiment.stage] = self.experiment
            self.reveal()
            self._note_if_finished()
        self.changed.emit()

    def _settle(self, is_revealed: bool) -> None:
        assert self.stage
        self._set_revealed(is_revealed)
        self.playback.rest_at(self.stage.rest if is_revealed else self.stage.until)

    def _set_revealed(self, is_revealed: bool) -> None:
        stage, question = self.stage, self.question
        self.is_revealed = is_revealed and question is not None
        last = self.experiment.secret_after if stage else None
        if stage and question and question.hides_the_runs and not is_revealed:
            last = stage.until or 0
        is_landing = stage and question and question.kind == "next"
        self.view_state.asked_step = stage.until if stage and is_landing else None
        self.view_state.hide_after(last)
        self.changed.emit()

    def _note_if_finished(self) -> None:
        stages = self.experiment.stages
        has_tried = self._answered or not any(stage.question for stage in stages)
        if self.experiment.stage == len(stages) - 1 and has_tried and not self.is_asking:
            self.finished.emit()
