"""Accuracy, coverage and refusals of the shape fits, as Markdown tables. About ten minutes."""

from studies import trials


def table(*names):
    print("\n| " + " | ".join(names) + " |\n|" + "---|" * len(names))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main():
    table(
        "Data",
        "Points",
        "Median error",
        "Over the geometric fit's",
        "Accepted",
        "95% intervals hold",
        "In order",
    )
    runs = [(case, {}) for case in trials.CASES] + [("90° arc, 5% noise", {"radius": 1.0})]
    for case, options in runs:
        for count in (300, 5000):
            ours, best = trials.median_errors(case, count, 600 if count == 300 else 200, **options)
            accepted, held = trials.coverage(case, count, 1500, **options)
            ordered = trials.coverage(case, count, 300, ordered=True, **options)[1]
            row(
                case + ", radius known" * bool(options),
                count,
                f"{ours:.2%}",
                f"{ours / best:.2f}",
                f"{accepted:.0%}",
                f"{min(held.values()):.1%} to {max(held.values()):.1%}" if held else "",
                f"{min(ordered.values()):.1%} or more" if ordered else "",
            )
    table("Poor data", "Trials", "Accepted and right", "Accepted and wrong", "Wrong, radius known")
    for kind in trials.POOR:
        outcomes = trials.sweep(kind, 2000)
        row(
            kind,
            2000,
            outcomes["accepted"],
            outcomes["wrong"],
            trials.sweep(kind, 2000, radius=1.0)["wrong"],
        )
    table("Noise", "RMS radius error", "Exact posterior's", "90% intervals hold", "Exact ones")
    for noise, count in ((1.0, 1500), (None, 400)):
        errors, held = trials.short_arcs(count, noise)
        row(
            "known" if noise else "estimated",
            *(f"{v:.2f}" for v in errors),
            *(f"{v:.1%}" for v in held),
        )
    if trials.LOGS.exists():
        table("Halves of real logs", "Accepted", "Whole log's center within three errors")
        for model in ("ellipsoid", "sphere"):
            row(model, *(f"{share:.1%}" for share in trials.halves(model, 100)))


if __name__ == "__main__":
    main()
