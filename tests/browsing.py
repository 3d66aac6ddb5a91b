"""What the tests of the page do in a browser."""


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_text(encoding="utf-8-sig")
