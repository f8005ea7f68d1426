"""The benchmarks that have a name, and where each is: on the Hugging Face hub, or on GitHub."""

from dataclasses import dataclass

from mathmark.files.rows import name_key

_MGSM_LANGUAGES = ("bn", "de", "en", "es", "fr", "ja", "ru", "sw", "te", "th", "zh")


@dataclass(frozen=True, slots=True)
class NamedSet:
    repository: str
    # Without one, the commit that a home first fetches holds there from then on.
    revision: str | None = None
    # Without one, the repository's own listing says which files make up `config` and `split`.
    test_file: str | None = None
    test_sha256: str | None = None
    train_file: str | None = None
    # The set whose train split goes with this one, where it has none itself.
    examples_from: str | None = None
    config: str | None = None
    # Some repositories call their only split train.
    split: str = "test"
    on_github: bool = False
    # Of all its problems. None where they span several tiers.
    tier: str | None = None


NAMED_SETS = {
    "gsm8k": NamedSet(
        "openai/gsm8k",
        "740312add88f781978c0658806c59bc2815b9866",
        test_file="main/test-00000-of-00001.parquet",
        train_file="main/train-00000-of-00001.parquet",
        tier="primary",
    ),
    "math500": NamedSet(
        "HuggingFaceH4/MATH-500",
        "6e4ed1a2a79af7d8630a6b768ec859cb5af4d3be",
        test_file="test.jsonl",
        test_sha256="35dc41080a3680858b27fa7e0533d2d547825316fc5dafe5d316f4ccc5a06132",
        examples_from="math",
    ),
    "math": NamedSet(
        "DigitalLearningGmbH/MATH-lighteval",
        "0530c78699ea5e8eb5530600900e1f328b48acad",
        test_file="data/test-00000-of-00001.parquet",
        train_file="data/train-00000-of-00001.parquet",
    ),
    "aime24": NamedSet(
        "HuggingFaceH4/aime_2024",
        "2fe88a2f1091d5048c0f36abc874fb997b3dd99a",
        # The repository's only split is called train, but it is the exam.
        test_file="data/train-00000-of-00001.parquet",
        tier="advanced",
    ),
    "aime25": NamedSet(
        "math-ai/aime25",
        "563bb8404243c5f09de6ec262f2db674fe5bce9b",
        test_file="test.jsonl",
        tier="advanced",
    ),
    "aime26": NamedSet(
        "MathArena/aime_2026",
        "d2de22f3c656b4f56cf8981212186377d1e23bc3",
        test_file="data/train-00000-of-00001.parquet",
        tier="advanced",
    ),
    "hmmt25": NamedSet("MathArena/hmmt_feb_2025", split="train", tier="advanced"),
    "hmmt26": NamedSet(
        "MathArena/hmmt_feb_2026",
        "02fba4f74d8e68e73e66a02d540fd979c05c274c",
        test_file="data/train-00000-of-00001.parquet",
        tier="advanced",
    ),
    "amc23": NamedSet("math-ai/amc23", tier="intermediate"),
    "minerva": NamedSet("math-ai/minervamath", tier="advanced"),
    # In English, without pictures.
    "olympiadbench": NamedSet("Hothan/OlympiadBench", config="OE_TO_maths_en_COMP", split="train", tier="advanced"),
    "omni-math": NamedSet("KbsdJames/Omni-MATH", tier="advanced"),
    # These two are version 2. The hub's copies are of the first, which its authors have withdrawn.
    "imo-answerbench": NamedSet(
        "google-deepmind/superhuman",
        "96fa6c4cc3a9bb7450ee7b6773b659d3a030dace",
        test_file="imobench/answerbench_v2.csv",
        test_sha256="275877a9d988d85278fad3a5f8a41d7f83393a60bf259531ec0a5161e6b21cf9",
        on_github=True,
        tier="advanced",
    ),
    "imo-proofbench": NamedSet(
        "google-deepmind/superhuman",
        "9b620a92886b3a7655b30ddcfe36e725e9596509",
        test_file="imobench/proofbench_v2.csv",
        test_sha256="aa8b813dbd4068137e3d165e5da228f6e0e1cc85a91c37883e1791b954e43af0",
        on_github=True,
        tier="advanced",
    ),
    **{
        f"mgsm-{language}": NamedSet(
            "juletxara/mgsm",
            test_file=f"{language}/test-00000-of-00001.parquet",
            tier="primary",
        )
        for language in _MGSM_LANGUAGES
    },
}


def set_called(name: str) -> str | None:
    """Case, hyphens and underscores do not count. A path is never a name."""
    is_path = any(mark in name for mark in "./\\:")
    return None if is_path else next((known for known in NAMED_SETS if name_key(known) == name_key(name)), None)
