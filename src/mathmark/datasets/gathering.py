"""Find the files that a source refers to, so that a run keeps them with it."""

from pathlib import Path

from mathmark.datasets.bundles import Bundle, bundle_around, keep_bundle, store_in
from mathmark.datasets.exams.loading import document_of
from mathmark.datasets.pictures import find_picture, find_pictures_in, may_show_pictures
from mathmark.datasets.records import RawFile
from mathmark.datasets.specs import DatasetSpec
from mathmark.datasets.tables.loading import open_table
from mathmark.files.notices import unheard
from mathmark.papers.formats import is_paper

# A table that has named no picture by then is not read twice to look for one.
ROWS_SEARCHED = 5000


def with_what_it_needs(raw: RawFile, folder: Path, spec: DatasetSpec) -> RawFile:
    """`raw` is the copy of a file in `folder`. It is returned as it is if it refers to no other."""
    bundle = bundle_around(raw, folder, store_in(raw.path.parent), spec.solutions, spec.root)
    with unheard():
        (_search_paper if is_paper(raw.path) else _search_table)(bundle, spec)
    return keep_bundle(bundle, raw.path.parent) or raw


def _search_paper(bundle: Bundle, spec: DatasetSpec) -> None:
    """Any block may turn out to be asked, once a reading is corrected."""
    for block in document_of(bundle, spec).blocks:
        if not block.is_for_markers:
            find_pictures_in(block.text, bundle.folder)


def _search_table(bundle: Bundle, spec: DatasetSpec) -> None:
    named = 0
    for count, record in enumerate(open_table(bundle.source, spec)):
        if count >= ROWS_SEARCHED and not named:
            break
        for picture in record.fields["images"]:
            if isinstance(picture, str):
                find_picture(picture, bundle.folder)
                named += 1
        for field in ("stem", "question", "choices"):
            if may_show_pictures(text := record.text(field)):
                named += find_pictures_in(text, bundle.folder)
