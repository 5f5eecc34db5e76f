"""A ranking of shares, each caption on its bar."""

from collections.abc import Sequence

from klgui.exploration.explanations.leaderboard import percent
from klgui.figures.bars import Bar, bar_list, bar_tips
from klgui.figures.chart import INK, Chart, Listing, Styled
from klgui.ui.widgets.chart.view import ChartView

_MOST_IN_FIGURE = 20


class ShareRanking(ChartView):
    def __init__(self, title: str, headers: tuple[str, str], clickable: bool = False) -> None:
        super().__init__(title, printed=lambda: self._chart(_MOST_IN_FIGURE), clickable=clickable)
        self._headers = headers
        self._shares: Sequence[tuple[str, float, str]] = ()

    def set_shares(self, shares: Sequence[tuple[str, float, str]]) -> None:
        """Each with its caption before it, and its tooltip after."""
        self._shares = shares
        self.show_chart(self._chart(len(shares)))

    def _chart(self, most: int) -> Chart | None:
        if not self._shares:
            return None
        shown = self._shares[:most]
        bars = [Bar(name, 100 * share, Styled(percent(share), INK), tip=tip) for name, share, tip in shown]
        longest = 100 * max(share for _, share, _ in self._shares) or 100
        panel = bar_list(bars, f"{self._headers[1].capitalize()} (%)", Listing("over", (29, 29)), longest)
        table = [self._headers, *(one[:2] for one in self._shares)]
        return Chart([panel], f"{self.accessibleName()}.", table=lambda: table, tip=bar_tips(bars))
