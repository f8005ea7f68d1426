"""How many tokens a call will take, judged before it is sent."""

from dataclasses import dataclass, field

from mathmark.models.apis.base import BYTES_PER_TOKEN, to_json
from mathmark.models.records import Image, ModelCall

TOKENS_PER_MESSAGE = 4
# Chat templates and tool preambles, which the request does not show.
HIDDEN_TOKENS = 64
# Models see an image in patches about 28 pixels wide, after scaling a large one down, or else in tiles at a flat rate.
PIXELS_PER_TOKEN = 750
FEWEST_IMAGE_TOKENS = 258
MOST_IMAGE_TOKENS = 5000
# Providers differ by up to this factor, and Gemini counts this many for an image of any size.
IMAGE_SPREAD = 3
FLAT_IMAGE_TOKENS = 1120

# Assumed until the model has replied.
USUAL_OUTPUT = 500
# The most that hosted models write when they are sent no cap. Short replies so far promise nothing.
UNCAPPED_OUTPUT = 131_072
SAFETY_FACTOR = 2
# Providers' counts of a reply that reached its cap can be a little under it.
NEARLY = 0.9
# A request that timed out is taken for a long one, and one that broke off for a fast one.
TIMED_OUT_OUTPUT = 32_768
FAST_TOKENS_PER_SECOND = 100


def _input_bytes(call: ModelCall) -> int:
    size = sum(len(m.content.encode(errors="replace")) + len(m.echo or "") for m in call.messages)
    size += sum(len(c.arguments) for message in call.messages for c in message.tool_calls)
    if call.json_schema or call.tools:
        size += len(to_json([call.json_schema, [(t.name, t.description, t.parameters) for t in call.tools]]))
    return size


def _image_tokens(image: Image) -> int:
    return min(max(image.width * image.height // PIXELS_PER_TOKEN, FEWEST_IMAGE_TOKENS), MOST_IMAGE_TOKENS)


def written_so_far(call: ModelCall) -> int:
    """A request that continues a reply reads all of it again, as input."""
    return (call.continues and call.continues.output_tokens) or 0


def likely_input(call: ModelCall) -> int:
    counted = sum(map(_image_tokens, call.images)) + written_so_far(call)
    return round(_input_bytes(call) / BYTES_PER_TOKEN) + counted + TOKENS_PER_MESSAGE * len(call.messages)


def most_input(call: ModelCall) -> int:
    """No token is shorter than a byte."""
    images = sum(max(IMAGE_SPREAD * _image_tokens(image), FLAT_IMAGE_TOKENS) for image in call.images)
    return _input_bytes(call) + images + written_so_far(call) + TOKENS_PER_MESSAGE * len(call.messages) + HIDDEN_TOKENS


def tokens_in(text: str) -> int:
    return round(len(text.encode()) / BYTES_PER_TOKEN)


@dataclass
class History:
    """The lengths of one model's replies so far."""

    replies: int = 0
    output_tokens: int = 0
    longest: int = 0
    seconds_per_token: float | None = None
    # The levels of service that this command's replies have named, with None for those that named none.
    tiers: set[str | None] = field(default_factory=set)
    # A cap that the server refused as too high, and so one that it keeps to without being told.
    refused_cap: int | None = None

    def add(self, output_tokens: int) -> None:
        self.replies += 1
        self.output_tokens += output_tokens
        self.longest = max(self.longest, output_tokens)

    def likely_output(self, cap: int | None) -> int:
        usual = round(self.output_tokens / self.replies) if self.replies else USUAL_OUTPUT
        return min(usual, cap or usual)

    @property
    def most_output(self) -> int:
        """What a budget sets aside for a reply that has no cap of the user's."""
        return self.refused_cap or max(UNCAPPED_OUTPUT, SAFETY_FACTOR * self.longest)

    def unanswered_output(self, cap: int | None, received: int = 0, seconds: float = 0, timed_out: bool = False) -> int:
        """What may be billed for an attempt with no reply: thinking can be hidden, and can go on after we hang up."""
        floor = (cap or TIMED_OUT_OUTPUT) if timed_out else USUAL_OUTPUT
        guess = max(floor, self.longest, SAFETY_FACTOR * received, round(seconds * FAST_TOKENS_PER_SECOND))
        return max(received, min(guess, cap or self.most_output))
