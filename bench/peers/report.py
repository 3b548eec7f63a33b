"""Turns the outcomes into a table and a chart."""

from pathlib import Path

from task import TF32
from worker import Outcome

OURS = "spikefront"

Row = tuple[str, str]  # Case and layout.
Best = dict[Row, dict[str, float]]  # Milliseconds by peer.


def best_times(outcomes: list[Outcome]) -> Best:
    best: Best = {}
    for outcome in outcomes:
        if outcome.milliseconds is not None:
            times = best.setdefault((outcome.case, outcome.layout), {})
            times[outcome.peer] = min(outcome.milliseconds, times.get(outcome.peer, float("inf")))
    return best


def peers_of(best: Best) -> list[str]:
    return [OURS, *sorted({peer for times in best.values() for peer in times} - {OURS})]


def table(best: Best) -> str:
    peers = peers_of(best)
    lines = [["case", "layout", *peers, "lead over the best"], ["---"] * 2]
    lines[1] += ["---:"] * (len(peers) + 1)
    for (case, layout), times in best.items():
        others = [time for peer, time in times.items() if peer != OURS]
        lead = f"{min(others) / times[OURS]:.1f}×" if others and OURS in times else "–"
        cells = [
            f"{times[peer]:.{3 if times[peer] < 1 else 2}f}" if peer in times else "–"
            for peer in peers
        ]
        lines.append(
            [case.replace(TF32, " in TF32, not exact"), layout.replace("_", "-"), *cells, lead]
        )
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def table_of_ways(outcomes: list[Outcome]) -> str:
    """Every way that was timed, since a peer's best way is often not the one that people use."""
    best = best_times(outcomes)
    text = "| case | layout | way | ms | lead |\n| --- | --- | --- | ---: | ---: |\n"
    rows = list(best)
    for way in sorted(outcomes, key=lambda outcome: rows.index((outcome.case, outcome.layout))):
        if way.peer != OURS and way.milliseconds is not None:
            lead = way.milliseconds / best[way.case, way.layout][OURS]
            layout = way.layout.replace("_", "-")
            text += (
                f"| {way.case} | {layout} | {way.way} | {way.milliseconds:.2f} | {lead:.1f}× |\n"
            )
    return text


def draw(best: Best, machine: str, file: Path) -> None:
    """Dots, not bars, because the scale is logarithmic."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    cases = list(dict.fromkeys(case for case, _ in best))
    layouts = sorted({layout for _, layout in best})
    figure = Figure(figsize=(9, 1.6 + 0.35 * len(cases)), layout="constrained")
    panels = figure.subplots(1, len(layouts), sharex=True, sharey=True, squeeze=False)[0]
    colours = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
    for panel, layout in zip(panels, layouts, strict=True):
        for peer, colour, marker in zip(peers_of(best), colours, "o^sDvP", strict=False):
            times = [best.get((case, layout), {}).get(peer, float("nan")) for case in cases]
            panel.plot(times, range(len(cases)), marker, color=colour, label=peer)
        panel.set(title=layout.replace("_", "-"), xscale="log", xlabel="ms (less is better)")
        panel.xaxis.set_major_formatter("{x:g}")
        panel.tick_params(axis="x", which="minor", labelbottom=False)
        panel.grid(color="0.9")
    panels[0].set_yticks(range(len(cases)), cases)
    panels[0].invert_yaxis()
    figure.suptitle(machine)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": OURS}):
        figure.savefig(file, metadata={"Date": None} if file.suffix == ".svg" else None)
