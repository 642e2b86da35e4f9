"""An image file as the picture that a person sees."""

import io
import warnings
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

MAX_PIXELS = 80_000_000
MAX_BYTES = 100 * 2**20
# Pillow also opens formats that it hands to other programs, such as EPS.
FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF", "HEIF")

pillow_heif.register_heif_opener()
# Pillow warns of broken EXIF and large images; both are dealt with here.
warnings.filterwarnings("ignore", module=r"PIL\.")


class BadImage(Exception):
    """The file holds no usable picture."""


def read_image_file(path: str) -> bytes:
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise BadImage(f"file larger than {MAX_BYTES >> 20} MB")
        return Path(path).read_bytes()
    except OSError as error:
        raise BadImage(f"unreadable ({error.strerror})") from None


def decode(content: bytes, at_least: int | None = None) -> Image.Image:
    """Upright RGB. It may come reduced, with sides of `at_least`; info["size"] has the full size."""
    if not content:
        raise BadImage("empty file")
    try:
        image: Image.Image = Image.open(io.BytesIO(content), formats=FORMATS)
        size = image.size
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        if at_least:
            image.draft(None, (at_least, at_least))
        image.load()
        _turn_upright(image)
        image = _rgb(image)
    except Image.DecompressionBombError:
        raise BadImage(f"more than {MAX_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        raise BadImage("not an image") from None
    except Exception as error:  # Decoders raise many types on damaged input.
        _raise_if_out_of_memory(error)
        raise BadImage("truncated or damaged") from error
    image.info = {"size": size}
    return image


def _turn_upright(image: Image.Image) -> None:
    try:
        ImageOps.exif_transpose(image, in_place=True)
    except Exception as error:  # Broken EXIF leaves the picture itself whole.
        _raise_if_out_of_memory(error)


def _raise_if_out_of_memory(error: Exception) -> None:
    """Verdicts on pictures are cached, so a shortage of memory, which passes, must never become one."""
    if isinstance(error, MemoryError) or "out of memory" in str(error).lower():  # Decoders in C say it in words.
        raise MemoryError("not enough memory to decode a picture") from error


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # convert() would clip 16-bit values to white.
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")  # Even from RGB: a copy no longer depends on its format's reader.
