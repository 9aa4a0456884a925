import io

from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image


def create_image_upload(size=(60, 40), image_format="JPEG", *, mode="RGB", colour="teal", **options):
    """Returns an uploaded image of one solid colour. `options` are passed to Pillow's `save`."""
    return encode_upload(Image.new(mode, size, colour), image_format, **options)


def encode_upload(image, image_format, **options):
    buffer = io.BytesIO()
    image.save(buffer, image_format, **options)
    return SimpleUploadedFile(f"holiday.{image_format.lower()}", buffer.getvalue())
