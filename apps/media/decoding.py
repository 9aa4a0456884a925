"""Converts an uploaded image to files that are safe to serve: oriented, resized and stripped of metadata."""

import io
import secrets
from contextlib import suppress
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile, File
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

MAX_BYTES = 20 * 2**20
MAX_PIXELS = 64_000_000
FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "AVIF"]
JPEG_QUALITY = 85


def decode_image(upload: File[Any], max_side: int) -> Image.Image:
    """Returns the image, scaled down to fit `max_side`. Checks MAX_BYTES and MAX_PIXELS before decoding any pixel."""
    if upload.size > MAX_BYTES:
        raise ValidationError(f"That image is too big; the limit is {MAX_BYTES >> 20} MB.", code="image_size")
    try:
        image = Image.open(upload, formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        # A JPEG can be decoded at a fraction of its size, in a fraction of the time and memory.
        image.draft(None, (max_side, max_side))
        image.load()
        return _normalize_image(image, max_side)
    except UnidentifiedImageError:
        raise ValidationError("That file isn’t a JPEG, PNG, WebP, GIF or AVIF image.", code="image_type") from None
    except Image.DecompressionBombError:
        message = f"That image is too big; the limit is {MAX_PIXELS // 10**6} megapixels."
        raise ValidationError(message, code="image_size") from None
    except Exception as error:  # Pillow's decoders raise many exception types for corrupt data.
        raise ValidationError("That image is damaged and can’t be read.", code="image_broken") from error


def scale_image(image: Image.Image, max_side: int) -> Image.Image:
    scaled_image = image.copy()
    scaled_image.thumbnail((max_side, max_side))
    return scaled_image


def crop_to_square(image: Image.Image, side: int) -> Image.Image:
    side = min(side, *image.size)
    return ImageOps.fit(image, (side, side))


def encode_image(image: Image.Image) -> ContentFile[bytes]:
    """Returns a file with a random name: a PNG if `image` has an alpha channel, otherwise a JPEG."""
    buffer = io.BytesIO()
    image_format, suffix = ("PNG", "png") if image.mode == "RGBA" else ("JPEG", "jpg")
    image.save(buffer, image_format, quality=JPEG_QUALITY)
    return ContentFile(buffer.getvalue(), name=f"{secrets.token_hex(16)}.{suffix}")


def _normalize_image(image: Image.Image, max_side: int) -> Image.Image:
    icc_profile = image.info.get("icc_profile")
    if image.mode == "I;16":
        # Converting would clip 16-bit values to white instead of scaling them.
        image = image.point(lambda value: value / 257).convert("L")
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    image.thumbnail((max_side, max_side))
    # Not in place: the original is still attached to its decoder, which could reload the metadata.
    image = ImageOps.exif_transpose(image)
    if mode == "RGBA" and image.getchannel("A").getextrema() == (255, 255):
        image = image.convert("RGB")
    if icc_profile:
        # The profile is stripped with the other metadata, so wide-gamut colours must be converted to sRGB first.
        with suppress(ImageCms.PyCMSError):
            ImageCms.profileToProfile(image, io.BytesIO(icc_profile), ImageCms.createProfile("sRGB"), inPlace=True)
    image.info = {}
    return image
