"""Shows the answer that runs are measured against, and the method behind it."""

from dataclasses import replace

from typing_extensions import override

from descent_lab.core.analysis.notices import on_active_constraints
from descent_lab.core.basics.arrays import norm
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number, point
from descent_lab.core.exact.comparison import TITLES
from descent_lab.gui.model.session import Session
from descent_lab.gui.sidebar.section import Section
from descent_lab.gui.widgets.basic import label, say
from descent_lab.gui.widgets.dropdown import Dropdown


class ExactSection(Section):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        tip = tr("The direct method that supplies x*.")
        self.method = Dropdown(tr("Exact method"), tip, self._choose)
        self.figures = label(role="muted", wrap=True)
        self.remarks = label(role="caution", wrap=True)
        self._heading = label(role="heading")
        self.lay_out(self._heading, self.method, self.figures, self.remarks)
        view_state = session.view_state  # x* may be the answer to an open question
        view_state.changed.connect(lambda: self.figures.setVisible(view_state.hidden_after is None))

    @override
    def refresh(self) -> None:
        problem, reference = self.setup.problem, self.setup.reference
        self.setVisible(reference is not None)
        if reference is None:
            return
        self._heading.setText(reference.title)
        titles = {name: str(title) for name, title in TITLES.items()}
        self.method.offer(titles, self.experiment.exact)
        is_direct = not self.experiment.why_idle("exact", problem)
        self.show_rare(self.method, self.experiment.exact != "auto", is_direct)
        x = problem.reported(reference.x)
        where = f"x* = {point(x, 6)}" if len(x) <= 3 else f"‖x*‖ = {number(norm(x))}"
        lowest = f"f(x*) = {number(reference.objective, 10)}"
        self.figures.setText("\n".join([lowest, where, *on_active_constraints(self.setup)]))
        say(self.remarks, "\n".join(map(str, reference.remarks)))

    def _choose(self, method: str) -> None:
        self.edit(replace(self.experiment, exact=method))
