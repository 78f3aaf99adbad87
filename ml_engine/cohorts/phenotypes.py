"""Principal components of the vectors of patients who are ill, and where each diagnosis lies among them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np
from sklearn.decomposition import PCA

from ml_engine.cohorts.matrices import common_factors, matrix_of
from ml_engine.cohorts.report import Cell, Heading, Report, Table, TooFew
from ml_engine.cohorts.rows import Contact
from ml_engine.cohorts.suppression import SMALLEST, alone
from ml_engine.cohorts.vectors import IN_ORDER

COMPONENTS = 5
FEWEST_PATIENTS = 10
# The grid spans so many standard deviations either way: the extremes would be single patients.
REACH = 2.5
MOST_BINS = 12
DENSITY_STEPS = 10
GROUPS = [
    Heading("diagnosis", "Diagnosis"),
    Heading("patients", "Patients", "count"),
    Heading("vectors", "Distinct vectors", "count"),
]
VARIANCE = [Heading("component", "Component", "count"), Heading("variance", "Variance explained", "percent")]
LOADINGS = [Heading("code", "Code"), Heading("factor", "Factor")] + [
    Heading(f"component_{n}", f"Component {n}", "decimal") for n in range(1, COMPONENTS + 1)
]
DENSITY = [
    Heading("components", "Components"),
    Heading("diagnosis", "Diagnosis"),
    *(Heading(axis, axis, "decimal") for axis in "xyz"),
    Heading("width", "Width of the cell", "decimal"),
    Heading("density", "Density", "decimal"),
]


def prepared(contacts: Iterable[Contact]) -> list[Contact]:
    """Drops diagnoses with too few patients, and marks the first of each diagnosis's equal vectors."""
    contacts = list(contacts)
    sizes = patients_by_diagnosis(contacts)
    kept = [each for each in contacts if sizes[each.diagnosis] >= FEWEST_PATIENTS]
    first = {(each.diagnosis, each.vector): each for each in reversed(kept)}
    return [each._replace(fitted=first[each.diagnosis, each.vector] is each) for each in kept]


def patients_by_diagnosis(contacts: Iterable[Contact]) -> dict[str, int]:
    diagnoses = list({each.patient: each.diagnosis for each in contacts}.values())
    return {name: diagnoses.count(name) for name in sorted(set(diagnoses))}


def analyse(contacts: Sequence[Contact]) -> Report:
    if len({each.vector for each in contacts}) <= COMPONENTS:
        raise TooFew(
            f"Phenotypes need {FEWEST_PATIENTS} patients with the same single diagnosis of major depression,"
            " schizophrenia or mania, and varied findings at visits with CGI-S above 3. There are too few."
        )
    patients, _, diagnoses, fitted, vectors = zip(*contacts, strict=True)
    owners, named, distinct = np.array(patients), np.array(diagnoses), np.array(fitted)
    matrix = matrix_of(vectors)
    pca = PCA(COMPONENTS, svd_solver="covariance_eigh").fit(matrix[distinct])
    places = pca.transform(matrix) / np.sqrt(np.maximum(pca.explained_variance_, 1e-12))

    sizes = patients_by_diagnosis(contacts)
    groups: list[list[Cell]] = [
        [name, size, alone(int(distinct[named == name].sum()))] for name, size in sizes.items()
    ]
    loadings = [
        [IN_ORDER[at].code, IN_ORDER[at].label, *pca.components_[:, at].tolist()]
        for at in common_factors(matrix, owners)
    ]
    density = [
        [numbers, name, *cell]
        for name in sizes
        for numbers, cell in cells_of(places[named == name], owners[named == name], distinct[named == name])
    ]
    explained = (100 * pca.explained_variance_ratio_).tolist()
    tables = [
        Table.of(
            "density",
            "Where each diagnosis lies",
            "Distinct vectors in each cell of a grid, in tenths of that diagnosis's fullest cell. Axes are in"
            f" standard deviations. A cell with fewer than {SMALLEST} patients is left out.",
            DENSITY,
            density,
        ),
        Table.of(
            "groups",
            "Who was analysed",
            "Visits with CGI-S above 3, of patients with one of the three diagnoses and no conflicting one. A"
            f" visit's vector is the union over its notes. A diagnosis needs {FEWEST_PATIENTS} patients.",
            GROUPS,
            groups,
        ),
        Table.of(
            "variance",
            "Variance explained",
            "Principal component analysis of each diagnosis's distinct vectors, pooled and not scaled.",
            VARIANCE,
            enumerate(explained, 1),
        ),
        Table.of(
            "loadings",
            "Loadings",
            f"Each factor's weight in each unit-length component. Factors of fewer than {SMALLEST} patients"
            " are analysed but not listed. A component's sign is arbitrary.",
            LOADINGS,
            loadings,
        ),
    ]
    summary = f"The first three components explain {sum(explained[:3]):.0f}% of the variance between vectors."
    return Report(summary, tables)


def cells_of(
    places: np.ndarray, owners: np.ndarray, distinct: np.ndarray
) -> Iterator[tuple[str, list[Cell]]]:
    """One diagnosis's density for every three components. Fewer patients get a coarser grid."""
    bins = int(np.clip(np.cbrt(len(np.unique(owners))) + 1, 3, MOST_BINS))
    width, shape = 2 * REACH / bins, (bins,) * 3
    slots = np.clip((places + REACH) // width, 0, bins - 1).astype(int)
    for chosen in combinations(range(COMPONENTS), 3):
        cells = np.ravel_multi_index(tuple(slots[:, chosen].T), shape)
        people = np.bincount(np.unique(owners * bins**3 + cells) % bins**3, minlength=bins**3)
        vectors = np.bincount(cells[distinct], minlength=bins**3) * (people >= SMALLEST)
        for cell in np.flatnonzero(vectors):
            centre = ((np.array(np.unravel_index(cell, shape)) + 0.5) * width - REACH).round(3).tolist()
            density = float(np.ceil(DENSITY_STEPS * vectors[cell] / vectors.max())) / DENSITY_STEPS
            yield " ".join(str(each + 1) for each in chosen), [*centre, round(width, 3), density]
