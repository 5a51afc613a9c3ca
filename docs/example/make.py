"""Write yield.csv and new-plots.csv, two tables of invented field plots.

Run it from anywhere with Python 3. It prints the true average slopes.
"""

import csv
import math
import random
from pathlib import Path
from statistics import fmean

SOILS = {"clay": 0.0, "loam": 0.8, "sand": -0.6}
NOISE_SD = 0.3

Plot = tuple[float, float, float, float, str]


def draw_plot(rng: random.Random) -> Plot:
    """Nitrogen is skewed and correlated with phosphate, and altitude has no effect."""
    shared = rng.gauss(0, 1)
    nitrogen = round(90 * math.exp(0.45 * shared), 1)
    phosphate = round(40 + 5 * shared + rng.gauss(0, 8), 1)
    rainfall = round(rng.uniform(350, 900))
    altitude = round(rng.uniform(20, 400))
    return nitrogen, phosphate, rainfall, altitude, rng.choice(list(SOILS))


def mean_yield(plot: Plot) -> float:
    nitrogen, phosphate, rainfall, _, soil = plot
    saturating = 6 * (1 - math.exp(-nitrogen / 60))
    return 1 + saturating + 0.02 * phosphate - ((rainfall - 700) / 250) ** 2 + SOILS[soil]


def write(name: str, header: list[str], rows: list[tuple[float | str, ...]]) -> None:
    with (Path(__file__).parent / name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def main() -> None:
    rng = random.Random(1)
    inputs = ["nitrogen", "phosphate", "rainfall", "altitude", "soil"]
    plots = [draw_plot(rng) for _ in range(400)]
    yields = [round(mean_yield(p) + rng.gauss(0, NOISE_SD), 2) for p in plots]
    write("yield.csv", [*inputs, "yield"], [(*p, y) for p, y in zip(plots, yields, strict=True)])
    write("new-plots.csv", inputs, [draw_plot(rng) for _ in range(5)])
    print("nitrogen", fmean(0.1 * math.exp(-p[0] / 60) for p in plots))
    print("rainfall", fmean(-2 * (p[2] - 700) / 250**2 for p in plots))


if __name__ == "__main__":
    main()
