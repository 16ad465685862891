"""What a person does on the page, and the places where they look."""

import os
from pathlib import Path

from playwright.sync_api import expect

DESKTOP, PHONE = {"width": 1280, "height": 860}, {"width": 360, "height": 740}
NARROW = {"width": 320, "height": 640}


def choose_rules(page, preset=None, size=(), fleet=None, touching=None, sinks=None):
    page.locator("#rules").click()
    if preset:
        choose(page, "Preset", preset)
    for label, value in zip(("Width", "Height"), size, strict=False):
        page.get_by_label(label).fill(str(value))
    if fleet:
        page.get_by_label("Lengths of the ships").fill(fleet)
    if touching is not None:
        page.get_by_label("Ships may touch").set_checked(touching)
    if sinks:
        choose(page, "What a result tells", sinks)
    picture(page, f"rules-{page.viewport_size['width']}")
    press(page, "Use these rules")


def picture(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)


def fits(page):
    """Whether nothing scrolls sideways, and the banner shows all its text."""
    return page.evaluate("""() => {
        const [root, banner] = [document.documentElement, document.querySelector(".banner")];
        return root.scrollWidth <= root.clientWidth && banner.scrollHeight <= banner.clientHeight;
    }""")


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def cell(page, board, name):
    return page.get_by_label(board, exact=True).locator(f"[data-cell={name}]")


def fired(page, board):
    return page.get_by_label(board, exact=True).locator(".fired")


def headline(page):
    return page.locator("h2")


def entries(page):
    return page.get_by_label("Shots so far").get_by_role("listitem")


def settled(page):
    page.wait_for_selector("main > [aria-busy=false]", state="attached")


def choose(page, label, option):
    page.get_by_label(label, exact=True).select_option(option)
    settled(page)


def start_game(page, opponent="scan"):
    page.get_by_label("Opponent").select_option(opponent)
    press(page, "Start game")
    expect(headline(page)).to_have_text("Your shot")


def use_rules(page, **rules):
    choose_rules(page, **rules)
    expect(page.locator("dialog")).to_have_count(0)
    settled(page)


def hold(page, pattern):
    """Keep the matching requests waiting. Returns the list that they gather in."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held


def enter(page, *shots):
    """In Advisor: each shot is a cell, a result's key, and maybe the index of a ship."""
    for name, key, *ship in map(str.split, shots):
        cell(page, "Their waters", name).click()
        if ship:
            page.get_by_label("which ship?").select_option(ship[0])
        page.keyboard.press(key)
        settled(page)
