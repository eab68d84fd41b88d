"""The page that shows one of the plugins' `SettingsForm`s, and saves it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from hushbell import FormField, Hub, NotFound, Reason, Refused, SettingsForm, Visit, WebPage
from hushbell_plugins.starter import _changes
from hushbell_plugins.starter._saving import form_target, save, undo_of

if TYPE_CHECKING:
    from starlette.responses import Response


def _any_url(visit: Visit, present: Mapping[str, Any]) -> Mapping[str, Any]:
    return dict.fromkeys(("type", "api_url", "app_token")) | {"url": _changes.checked_url(visit.field("address"))}


ANY_URL = SettingsForm(
    "url",
    "channels",
    Reason("Channels"),
    Reason("Any other"),
    [FormField("address", "URL", "secret", "pover://USER@TOKEN")],
    _any_url,
    Reason("Over a hundred services have an Apprise URL. They are listed at appriseit.com."),
)


def forms_of(hub: Hub) -> list[SettingsForm]:
    """List the forms: those for channels first, and among them the one for any URL last."""
    found = [form for forms in reversed(hub.hooks.hushbell_forms()) for form in forms]
    return sorted(found, key=lambda form: (form.section != "channels", form is ANY_URL))


def _chosen(visit: Visit) -> tuple[SettingsForm, Mapping[str, Any]]:
    """Return the form that is asked for, and the table that it is to change."""
    forms, old = forms_of(visit.hub), visit.field("change")
    form = next((each for each in forms if visit.field("form") in (each.name, each.section)), None)
    if form is None:
        raise NotFound("This page cannot change that.")
    return form, _changes.table_of(visit.hub.settings_file.tables, form.section, old) if old else {}


def _as_typed(value: object) -> list[str]:
    """Return a setting as a field holds it. One that comes from a variable or a file is not shown."""
    values = value if isinstance(value, list) else [value]
    return [
        each.isoformat() if hasattr(each, "isoformat") else str(each) for each in values if not isinstance(each, dict)
    ]


def _shown(visit: Visit, field: FormField, table: Mapping[str, Any]) -> list[str]:
    if field.kind == "secret":
        return []
    if visit.request.method == "POST":
        return visit.fields.getlist(field.name)
    return _as_typed(table[field.name]) if field.name in table else [field.default()]


def _code(form: SettingsForm, values: Mapping[str, list[str]]) -> str:
    import segno

    with suppress(ValueError):  # which saving will explain
        if form.code:
            code = segno.make(form.code({name: "".join(each) for name, each in values.items()}), micro=False)
            return Markup(code.svg_inline(light="#fff", omitsize=True, svgclass="qr"))
    return ""


async def page(visit: Visit, trouble: str = "", *, saved: str = "", **more: Any) -> "Response":
    form, table = _chosen(visit)
    values = {field.name: _shown(visit, field, table) for field in form.fields}
    taken = visit.hub.settings_file.tables.get(form.section, {})
    usual = "phone" if form.name == "ntfy" else form.name if form.section == "channels" else ""
    return await visit.render(
        "settings_form",
        422 if trouble else 200,
        form=form,
        others=[each for each in forms_of(visit.hub) if each.section == form.section],
        values=values,
        was={f.name: _as_typed(table[f.name]) for f in form.fields if f.name in table and f.kind != "secret"},
        name=visit.field("name") or ("" if usual in taken else usual),
        change=saved or visit.field("change"),
        code=_code(form, values),
        trouble=trouble,
        **more,
    )


def _keys(visit: Visit, form: SettingsForm, table: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keys to write: those that differ from what the form first showed."""
    for field in form.fields:
        given = {each.strip() for each in visit.fields.getlist(field.name)} - {""}
        if field.required and not given:
            raise Refused("%(label)s: fill this in.", label=field.label)
        if field.kind in ("one", "several") and not given <= set(field.choices(visit)):
            raise Refused("%(label)s: choose from the list.", label=field.label)
    shown = {field.name: visit.fields.getlist(f"was_{field.name}") for field in form.fields if visit.field("change")}
    return {key: value for key, value in form.keys(visit, table).items() if _as_typed(value or []) != shown.get(key)}


async def _save(visit: Visit) -> "Response":
    form, table = _chosen(visit)
    if visit.field("do") == "code":
        return await page(visit)
    name, keys = visit.field("change") or visit.field("name"), _keys(visit, form, table)
    if form.preview and visit.field("do") == "preview":
        new = {key: value for key, value in {**table, **keys}.items() if value is not None}
        return await page(visit, preview=await visit.read(form.preview, visit, new))
    place = f"{form.section}.{name}"
    if visit.field("change"):
        await save(visit, Reason("changed %(place)s", place=place), _changes.changing(form.section, name, keys))
    else:
        await save(visit, Reason("added %(place)s", place=place), _changes.adding(form.section, name, keys))
    done: str = Reason("Saved.")
    if form.section == "channels":
        test = await visit.hub.test_channel(name, by=visit.actor.name)
        if not test["sent"]:
            failed = Reason("Saved %(name)s, but the test failed: %(cause)s", name=name, cause=test["detail"])
            return await page(visit, failed, saved=name)
        done = Reason("Saved %(name)s, and the test reached it.", name=name)
    if visit.field("first"):
        return visit.redirect("settings/deadline", done=done)
    return visit.redirect("settings", done=done, undo=undo_of(visit))


PAGES = [WebPage("/settings/form", page, role="admin"), form_target("/settings/form", _save, page)]
