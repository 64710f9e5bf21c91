"""Shows where the runs begin, and the batches that they draw."""

from dataclasses import replace

from typing_extensions import override

from descent_lab.core.basics.language import tr, tr_lazy, trn
from descent_lab.core.basics.settings import Number, settings_of
from descent_lab.core.experiment.description import START_POINT, Experiment
from descent_lab.core.experiment.rules import last_step, read_rules
from descent_lab.core.sources.known_truth import variables_like_x
from descent_lab.gui.model.session import Session
from descent_lab.gui.sidebar.controls import Control, Field
from descent_lab.gui.sidebar.section import Adjustable, Section
from descent_lab.gui.widgets.basic import label, row
from descent_lab.gui.widgets.fields import Dropdown

_EPOCHS = Number(
    tr_lazy("Epochs"), tr_lazy("Passes through the data. It sets the step rule."), 1, whole=True
)
_WRITTEN_OUT = 4


class StartSection(Section):
    """The start section edits x₀, the batch size and the seed."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        specs = settings_of(Experiment)
        tip = tr("The point x₀ that every run begins at.")
        self.kind = Dropdown(tr("Start"), tip, self._choose)
        self.point = Field(self, START_POINT, self._starting_at, may_be_empty=True)
        self.seed = Control(self, specs["seed"], lambda seed: replace(self.experiment, seed=seed))
        self.batch_size = Control(self, specs["batch_size"], self._with_batch_size)
        self.epochs = Control(self, _EPOCHS, lambda count: self._lasting(self.experiment, count))
        self.kind.setFixedWidth(98)
        start = row(self.kind, self.point)
        self.lay_out(label(tr("Start"), "heading"), start, self.batch_size, self.epochs, self.seed)

    @override
    def refresh(self) -> None:
        experiment, problem, batches = self.experiment, self.setup.problem, self.setup.batches
        start = experiment.start
        kinds = {"default": tr("Default"), "zero": tr("Zero"), "random": tr("Random")}
        named = [variable.name for variable in variables_like_x(problem)]
        if isinstance(start, str):
            named.append(start)
        kinds |= {name: name for name in named if name not in kinds}
        is_typed, is_short = not isinstance(start, str), problem.size <= _WRITTEN_OUT
        if is_typed:
            kinds["typed"] = tr("Typed")
        self.kind.offer(kinds, "typed" if is_typed else str(start))
        values = tuple(self.setup.start.tolist()) if is_typed or is_short else ""
        self.point.present(values, automatic=not is_typed)
        self.point.setPlaceholderText(
            trn("or type {count:,} value", "or type {count:,} values", problem.size)
        )
        self.seed.present(experiment.seed)
        self.seed.setVisible(not experiment.why_idle("seed", problem))
        self.batch_size.present(experiment.batch_size, automatic=not experiment.batch_size)
        self.show_rare(self.batch_size, bool(experiment.batch_size), bool(problem.rows))
        self.epochs.present(self._epochs())
        self.epochs.setVisible(bool(batches))
        has_more = len(named) > 1 or not (self.seed.isHidden() and self.batch_size.isHidden())
        self.show_rare(self, start != "default" or is_short or has_more)

    @override
    def adjustables(self) -> dict[str, Adjustable]:
        if not (rows := self.setup.problem.rows):
            return {}
        spec, size = settings_of(Experiment)["batch_size"], self.experiment.batch_size or rows
        return {"batch_size": Adjustable(spec, size, self._with_batch_size, ends=(1, rows))}

    def _choose(self, kind: str) -> None:
        if kind != "typed":
            self.edit(self._starting_at(kind))

    def _starting_at(self, start: str | tuple[float, ...] | None) -> Experiment:
        return replace(self.experiment, start=start or "default")

    def _per_epoch(self, experiment: Experiment) -> int:
        rows = self.setup.problem.rows or 1
        return max(1, rows // (experiment.batch_size or rows))

    def _epochs(self) -> float:
        return round(last_step(self.experiment.rules) / self._per_epoch(self.experiment), 1)

    def _lasting(self, experiment: Experiment, epochs: float) -> Experiment:
        steps = round(epochs * self._per_epoch(experiment))
        return replace(experiment, rules=read_rules({**experiment.rules, "steps": steps}))

    def _with_batch_size(self, size: int) -> Experiment:
        """Change the batch size. A problem that is counted in epochs keeps their number."""
        changed = replace(self.experiment, batch_size=size)
        keeps_epochs = self.setup.is_measured_by_epoch and "steps" in changed.rules
        return self._lasting(changed, self._epochs()) if keeps_epochs else changed
