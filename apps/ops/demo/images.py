"""Draws the demo's avatars and landscapes, so that the project includes no third-party photos."""

import colorsys
import math
from io import BytesIO
from random import Random
from typing import NamedTuple

from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image, ImageColor, ImageDraw, ImageFont, ImageOps

# Images are drawn at twice their final size and downsampled, for antialiasing.
WIDTH, HEIGHT = 2000, 1250
AVATAR_SIZE = 480
RIDGE_COUNT = 5


class Scene(NamedTuple):
    alt: str
    sky: str
    horizon: str
    land: str
    relief: float  # The amplitude of the ridges: about 1 for mountains, and near 0 for water.
    has_stars: bool = False


SCENES = {
    "dawn": Scene("mountain ridges under a peach dawn", "#5b7fc7", "#ffd3a5", "#262b52", 1),
    "orbit": Scene("the sun rising over a dark blue horizon", "#02030f", "#4aa8ff", "#04122e", 0.03, has_stars=True),
    "night": Scene("low hills under a sky full of stars", "#070b24", "#41508f", "#05060f", 0.45, has_stars=True),
    "sea": Scene("a calm, pale sea in the early morning", "#8ec5e8", "#fdf0d5", "#1f6683", 0.06),
    "forest": Scene("green hills fading into mist", "#a9d6cf", "#f3f6dc", "#12382e", 0.7),
    "dusk": Scene("violet peaks at dusk", "#35256b", "#f59a9a", "#1b1235", 1.1),
    "snow": Scene("blue-white summits on a clear day", "#4f95dd", "#f1f8ff", "#4a6b96", 1.25),
    "desert": Scene("orange dunes under a hot sky", "#f0a35e", "#ffeec2", "#8c3a1b", 0.35),
    "marsh": Scene("flat, misty marshland", "#b4c4c9", "#f7ecc9", "#454d25", 0.15),
    "sunset": Scene("the sun setting over water", "#51357d", "#ffab5e", "#27193f", 0.06),
    "aurora": Scene("a green glow along the horizon at night", "#040a20", "#45e0a8", "#03101c", 0.1, has_stars=True),
}


def draw_landscape(name: str) -> SimpleUploadedFile:
    scene, random = SCENES[name], Random(name)
    image = _draw_gradient((WIDTH, HEIGHT), scene.sky, scene.horizon, whitepoint=160)
    draw = ImageDraw.Draw(image, "RGBA")
    for _ in range(260 if scene.has_stars else 0):
        star = random.uniform(0, WIDTH), random.uniform(0, HEIGHT * 0.55)
        draw.circle(star, random.uniform(1, 3.5), fill=(255, 255, 255, random.randint(70, 255)))
    sun = WIDTH * random.uniform(0.25, 0.75), HEIGHT * (0.53 - 0.17 * scene.relief)
    for radius in range(380, 80, -8):
        draw.circle(sun, radius, fill=(255, 245, 220, 4))
    draw.circle(sun, 45 if scene.has_stars else 85, fill="#fffaf0")
    for ridge in range(RIDGE_COUNT):
        color = _blend_colors(scene.horizon, scene.land, 0.3 + 0.7 * ridge / (RIDGE_COUNT - 1))
        skyline = _generate_skyline(random, level=HEIGHT * (0.58 + 0.085 * ridge), relief=scene.relief)
        draw.polygon([(0, HEIGHT), *skyline, (WIDTH, HEIGHT)], fill=color)
    return _encode_upload(image, name)


def draw_avatar(name: str) -> SimpleUploadedFile:
    random = Random(name)
    hue = random.random()
    image = _draw_gradient((AVATAR_SIZE, AVATAR_SIZE), _get_hex_color(hue, 0.52), _get_hex_color(hue + 0.1, 0.33))
    draw = ImageDraw.Draw(image, "RGBA")
    for _ in range(3):
        center = random.uniform(0, AVATAR_SIZE), random.uniform(0, AVATAR_SIZE)
        draw.circle(center, AVATAR_SIZE * random.uniform(0.25, 0.5), fill=(255, 255, 255, 24))
    initials = "".join(word[0] for word in name.removeprefix("The ").split()[:2]).upper()
    font = ImageFont.load_default(AVATAR_SIZE * 0.4)
    draw.text((AVATAR_SIZE / 2, AVATAR_SIZE / 2), initials, font=font, anchor="mm", fill="white", stroke_width=3)
    return _encode_upload(image, "avatar")


def _generate_skyline(random: Random, *, level: float, relief: float) -> list[tuple[float, float]]:
    octave_count = 6 if relief > 0.5 else 3
    waves = [(2.1**octave * random.uniform(0.8, 1.3), random.uniform(0, math.tau)) for octave in range(octave_count)]

    def get_height(x: float) -> float:
        return sum(math.sin(x / 260 * frequency + phase) / frequency for frequency, phase in waves)

    return [(x, level - 85 * relief * get_height(x)) for x in range(0, WIDTH + 1, 5)]


def _draw_gradient(size: tuple[int, int], top: str, bottom: str, whitepoint: int = 255) -> Image.Image:
    return ImageOps.colorize(Image.linear_gradient("L").resize(size), top, bottom, whitepoint=whitepoint)


def _blend_colors(start_color: str, end_color: str, fraction: float) -> tuple[int, ...]:
    channels = zip(ImageColor.getrgb(start_color), ImageColor.getrgb(end_color), strict=True)
    return tuple(round(start + (end - start) * fraction) for start, end in channels)


def _get_hex_color(hue: float, lightness: float) -> str:
    return "#" + bytes(round(255 * channel) for channel in colorsys.hls_to_rgb(hue % 1, lightness, 0.55)).hex()


def _encode_upload(image: Image.Image, name: str) -> SimpleUploadedFile:
    content = BytesIO()
    image.reduce(2).save(content, "JPEG", quality=95)
    return SimpleUploadedFile(f"{name}.jpg", content.getvalue(), "image/jpeg")
