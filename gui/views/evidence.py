"""Shows why the selected run stalled: the sentence, its evidence and the remedy."""

from PySide6.QtCore import Qt
from typing_extensions import override

from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.diagnosis.verdict import Finding, Verdict
from descent_lab.core.problems.problem import required
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.verdicts import WHY, Verdicts
from descent_lab.gui.plotting.evidence import draw_evidence, evidence_scales
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Plot, Scales
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.basic import label, offer, say, tool

_SPELT_OUT = 6


class EvidencePlot(Plot):
    follows_step = glides = False

    def __init__(self, session: Session) -> None:
        super().__init__(session.view_state, tr("The evidence for the cause"))
        self.verdicts = Verdicts(session, self)
        self.verdicts.advanced.connect(self.refresh)

    @property
    def finding(self) -> Finding | None:
        entry = self.view_state.selected
        verdict = self.verdicts.of(entry) if entry else None
        return verdict.finding if isinstance(verdict, Verdict) else None

    @override
    def placeholder_text(self) -> str:
        if (entry := self.view_state.selected) is None:
            return tr("Add a solver, or switch one on.")
        self.verdicts.ask([entry])
        if (verdict := self.verdicts.of(entry)) is None:
            return tr("Working…")
        if isinstance(verdict, str):
            return verdict or tr("Only a run that has come to its end is diagnosed.")
        if verdict.is_sound and len(verdict.x) <= _SPELT_OUT:
            problem = self.view_state.problem
            pairs = zip(problem.names, problem.reported(verdict.x), strict=True)
            lines = (f"{name} = {number(value)}" for name, value in pairs)
            return "\n".join([verdict.sentence, "", *lines])
        return "" if verdict.finding else verdict.sentence

    @override
    def scales(self) -> Scales:
        return evidence_scales(required(self.finding).evidence)

    @override
    def facts(self) -> list[str]:
        return [] if self.verdicts.is_held_back else [str(required(self.finding).sentence)]

    @override
    def draw_still(self, layer: Layer) -> None:
        draw_evidence(layer, required(self.finding).evidence)


class EvidenceView(Panel):
    name, title = WHY, tr_lazy("Why?")
    shows_runs = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot, self.sentence = EvidencePlot(session), label(wrap=True)
        self.remedy = tool("", tr("Add the mended run beside this one."), self._act, "link")
        self.lay_out({self.plot: 1}, [])
        self._body.insertWidget(0, self.sentence)
        self._body.insertWidget(1, self.remedy, 0, Qt.AlignmentFlag.AlignLeft)
        self.plot.verdicts.advanced.connect(self.catch_up)

    @property
    def _named(self) -> Finding | None:
        return None if self.plot.verdicts.is_held_back else self.plot.finding

    @override
    def caption(self) -> str:
        if (entry := self.view_state.selected) is None:
            return ""
        if self._named and self.view_state.printing:
            return tr("{run}: {remark}", run=entry.label, remark=self._named.sentence)
        return entry.label

    @override
    def follow_result(self) -> None:
        super().follow_result()
        finding, verdicts, entry = self._named, self.plot.verdicts, self.view_state.selected
        say(self.sentence, str(finding.sentence) if finding else "")
        action = ""
        if finding and verdicts.can_apply(finding.remedy):
            action = str(required(finding.remedy).label)
        elif entry and (reason := verdicts.of(entry)) and isinstance(reason, str):
            action = tr("Try again")
        offer(self.remedy, action)

    def _act(self) -> None:
        if (finding := self.plot.finding) and finding.remedy:
            if self.remedy.hasFocus():  # the link is about to go
                self.plot.setFocus()
            self.plot.verdicts.apply(finding.remedy)
        elif entry := self.view_state.selected:
            self.plot.verdicts.retry(entry)
