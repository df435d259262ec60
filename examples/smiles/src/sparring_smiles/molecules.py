"""Molecules as texts: where they come from, how they are split, and how they are scored."""

import re
from collections.abc import Sequence
from pathlib import Path

from rdkit import Chem, RDConfig, rdBase
from rdkit.Chem import QED

import sparring


def parse(smiles: str) -> Chem.Mol | None:
    # RDKit accepts an empty string, and takes whatever follows a space as a name.
    if smiles.split() != [smiles]:
        return None
    with rdBase.BlockLogs():
        return Chem.MolFromSmiles(smiles)


class Nci(sparring.DataSource):
    """Some 5,000 molecules of the National Cancer Institute's open set, as RDKit ships them."""

    def read(self) -> list[sparring.Example]:
        lines = Path(RDConfig.RDDataDir, "NCI", "first_5K.smi").read_text().splitlines()
        molecules = [parse(line.split()[0]) for line in lines]
        self.dropped["not a valid molecule"] = molecules.count(None)
        return [sparring.Example(Chem.MolToSmiles(each)) for each in molecules if each]


class Smiles(sparring.VocabularyTokenizer):
    """Atoms, bonds and ring numbers. Cl, Br and a bracketed atom are one token each."""

    def split(self, text: str) -> list[str]:
        return re.findall(r"\[[^\]]*\]|Cl|Br|%\d\d|.", text)

    def join(self, tokens: Sequence[str]) -> str:
        return "".join(tokens)


class DrugLikeness(sparring.Critic):
    """The quantitative estimate of drug-likeness, from 0 to 1. What is no molecule gets 0."""

    def score(self, samples: sparring.Samples) -> list[float]:
        with rdBase.BlockLogs():
            return [QED.qed(each) if each else 0.0 for each in map(parse, samples.texts)]
