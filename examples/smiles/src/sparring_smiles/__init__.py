"""Molecule design for sparring. Each hook imports its module, so that start-up stays quick."""

from pathlib import Path
from typing import Any

import sparring


@sparring.hookimpl
def sparring_data() -> dict[str, Any]:
    from sparring_smiles.molecules import Nci

    return {"nci": Nci}


@sparring.hookimpl
def sparring_tokenizers() -> dict[str, Any]:
    from sparring_smiles.molecules import Smiles

    return {"smiles": Smiles}


@sparring.hookimpl
def sparring_critics() -> dict[str, Any]:
    from sparring_smiles.molecules import DrugLikeness

    return {"qed": DrugLikeness}


@sparring.hookimpl
def sparring_strategies() -> dict[str, Any]:
    from sparring_smiles.reinvent import Reinvent

    return {"reinvent": Reinvent}


@sparring.hookimpl
def sparring_recipes() -> dict[str, Path]:
    return {"smiles-qed": Path(__file__).with_name("smiles-qed.yaml")}
