from playwright.sync_api import expect


def test_copy_and_download_as_sql(editor):
    page, dialog = editor.page, editor["#dialog"]
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    editor.draw_box((0.5, 0.5), (4.5, 4.5))
    editor["#file-menu summary"].click()
    editor.click_button("Copy as SQL…")
    dialog.get_by_label("Table").fill("sales..orders")
    dialog.get_by_role("button", name="Copy").click()
    expect(editor["#notices"]).to_contain_text("must have the form")

    dialog.get_by_label("Table").fill("sales.<b>orders")
    dialog.get_by_label("Database").select_option(label="PostgreSQL")
    dialog.get_by_role("button", name="Copy").click()
    expect(editor["#notices"]).to_contain_text("Copied.")
    expected = editor.drawing.to_sql("sales.<b>orders", "postgres")
    assert page.evaluate("navigator.clipboard.readText()") == expected
    expect(dialog.get_by_label("The query")).to_have_text(expected)
    with page.expect_download() as download_info:
        dialog.get_by_role("button", name="Download").click()
    assert download_info.value.path().read_text("utf-8") == f"{expected}\n"
