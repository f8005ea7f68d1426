import hashlib
from dataclasses import replace

import pytest

from mathmark.models.costs.sizes import likely_input, most_input
from mathmark.models.records import Image, Message, ModelCall
from support.loopback import Status
from support.loopback_calls import outcomes, question, questions


@pytest.fixture
def image(tmp_path):
    def make(data=b"\x89PNG a triangle", name="figure.png", size=(600, 500)):
        (tmp_path / name).write_bytes(data)
        return Image(hashlib.sha256(data).hexdigest(), "image/png", *size, tmp_path / name)

    return make


def showing(model, *images, text="Find x."):
    return ModelCall(model, (Message("user", text, images=images),))


@pytest.mark.parametrize("batch", [False, True])
def test_images_are_sent_as_bytes_and_stored_by_checksum(server, model, name, ask, image, batch):
    first, second = image(), image(b"a circle", "other.png")
    text = f"Find x, not sha256:{first.checksum}"
    (reply,) = ask([showing(model(name), first, second, text=text)], batch=batch)
    assert server.requests[0].images == [("image/png", b"\x89PNG a triangle"), ("image/png", b"a circle")]
    assert reply.text == f"Re: {text}"
    assert f"sha256:{second.checksum}" in reply.request
    assert "YSBjaXJjbGU" not in reply.request


def test_the_cache_knows_an_image_by_its_content_and_needs_no_file(server, model, name, ask, image, tmp_path):
    ask([showing(model(name), image())])
    moved = replace(image(), path=tmp_path / "gone.png")
    same, other = ask([showing(model(name), moved), showing(model(name), image(b"redrawn"))], run_id="second")
    assert (same.cached, other.cached, len(server.requests)) == (True, False, 2)


@pytest.mark.parametrize("batch", [False, True])
def test_a_lost_or_changed_file_fails_its_call_alone(server, model, ask, image, batch):
    lost, changed, whole = (image(name.encode(), name) for name in ("lost.png", "changed.png", "whole.png"))
    lost.path.unlink()
    changed.path.write_bytes(b"something else")
    results = ask([showing(model(), each) for each in (lost, whole, changed)], batch=batch)
    assert "lost.png cannot be read" in results[0].message
    assert "changed.png has changed" in results[2].message
    assert [request.images for request in server.requests] == [[("image/png", b"whole.png")]]


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "Invalid content type. image_url is only supported by certain models."),
        (400, "Failed to deserialize the JSON body: unknown variant `image_url`, expected `text`"),
        (404, "No endpoints found that support image input"),
        (400, "smol is not a multimodal model"),
        (500, "image input is not supported - hint: you may need to provide the mmproj"),
        (500, "this model is missing data required for image input"),
        (400, "Image input modality is not enabled for this model"),
    ],
)
def test_a_model_that_refuses_images_says_so_once_and_answers_the_rest(
    server, model, ask, image, caplog, status, message
):
    server.answer = lambda request: Status(status, message=message) if request.images else "4"
    spec = model(concurrency=1)
    results = ask([showing(spec, image(), text=str(n)) for n in range(20)] + questions(spec, 3))
    assert outcomes(results) == {"bad_request": 20, "ok": 3}
    assert "--strip-diagrams" in results[0].message
    assert caplog.text.count("--strip-diagrams") == 1
    assert sum(bool(request.images) for request in server.requests) <= 4


def test_images_count_in_estimates(model, image):
    plain, small, large = (showing(model(), *images) for images in ([], [image()], [image(size=(1500, 1000))]))
    assert [likely_input(call) - likely_input(plain) for call in (small, large)] == [400, 2000]
    assert most_input(large) - most_input(plain) > 2000


def test_stop_strings_are_sent_and_are_part_of_the_key(server, model, name, ask):
    ask([question(model(name))])
    ask([question(model(name), stop=("```output",))])
    assert [request.stop for request in server.requests] == [[], ["```output"]]
