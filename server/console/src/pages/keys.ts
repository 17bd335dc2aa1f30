// Keys: listing, creating and revoking them.

import { call } from "../lib/api";
import { AsyncView } from "../lib/async-view";
import { confirmDestructive, openDialog, showFormDialog } from "../lib/dialog";
import { type Child, div, h, isolateText } from "../lib/dom";
import { formatNames } from "../lib/faces";
import { formatRecentTime } from "../lib/format";
import type { KeyInfo } from "../lib/messages";
import { type Page, ROLE_NAMES, type Session } from "../lib/session";
import { button, empty, field, heading, select, table, toast } from "../lib/widgets";

function showNewKey(key: string): Promise<void> {
  const text = h("input", { readOnly: true, value: key, onfocus: () => text.select() });
  const copy = () => navigator.clipboard.writeText(key).then(() => toast("The key is copied."));
  const dialog = openDialog(
    "Your new key",
    div(
      "stack",
      field(
        "Key",
        text,
        "Copy it now. The server keeps only its hash, so it cannot be shown again.",
      ),
      div(
        "row end",
        isSecureContext && button("Copy", copy),
        button("Done", () => dialog.close(), { kind: "primary" }),
      ),
    ),
  );
  return dialog.closed;
}

async function createKey(session: Session): Promise<boolean> {
  await session.refresh();
  const name = h("input", { required: true, placeholder: "Front door", autocomplete: "off" });
  const role = select(Object.entries(ROLE_NAMES));
  const boxes = session.galleries.map(({ name }) => h("input", { type: "checkbox", value: name }));
  const galleries = h(
    "fieldset",
    {},
    h("legend", {}, "Only these galleries"),
    div(
      "choices",
      boxes.map((box) => h("label", { className: "row fit" }, box, isolateText(box.value))),
    ),
    h("small", {}, "With none ticked it works for all, future ones too."),
  );
  const rate = h("input", { type: "number", min: "0", step: "any", placeholder: "No limit" });
  let key = "";
  const created = await showFormDialog({
    title: "New key",
    content: [
      field("What it is for", name),
      field(
        "Role",
        role,
        "Recognise gets verdicts. Enrol also sees and changes people. Admin may do everything.",
      ),
      galleries,
      field("Calls a second", rate),
    ],
    submitLabel: "Create",
    action: async () => {
      const limits = {
        galleries: boxes.filter(({ checked }) => checked).map(({ value }) => value),
        callsPerSecond: Number(rate.value),
      };
      ({ key } = await call("CreateKey", { name: name.value.trim(), role: role.value, ...limits }));
    },
  });
  if (created) await showNewKey(key);
  return created;
}

export const keysPage: Page = ({ session }) => {
  const view = new AsyncView();
  const row = ({
    keyId,
    name,
    role,
    allGalleries,
    galleries,
    callsPerSecond,
    createTime,
  }: KeyInfo): Child[] => {
    const isOwn = keyId === session.status.key.keyId;
    const revoke = () =>
      confirmDestructive(
        "Revoke",
        [`key ${keyId}, `, isolateText(name)],
        [
          isOwn && "You are signed in with it. ",
          "Whatever uses this key fails from its next call.",
        ],
        () => call("RevokeKey", { keyId }),
      );
    return [
      [isolateText(name), div("", h("small", {}, `Key ${keyId}`, isOwn && ", in use here"))],
      ROLE_NAMES[role],
      allGalleries ? "All" : galleries.length > 0 ? formatNames(galleries) : "None left",
      callsPerSecond > 0 ? `${callsPerSecond} a second` : "No limit",
      formatRecentTime(Number(createTime)),
      div(
        "row end",
        button("Revoke", () => revoke().then(reloadIfChanged), { kind: "danger" }),
      ),
    ];
  };
  const reloadIfChanged = (changed: boolean): unknown =>
    changed &&
    view.load("Loading keys", async (signal) => {
      const { keys } = await call("ListKeys", {}, signal);
      if (keys.length > 0)
        return div(
          "card",
          table(["For", "Role", "Galleries", "Rate", "Created", ""], keys.map(row)),
        );
      return div(
        "card",
        empty(
          "key",
          "Only the server's admin key so far",
          "Give each program a key of its own, with the lowest role that it needs.",
        ),
      );
    });
  reloadIfChanged(true);
  return div(
    "page",
    heading(
      "Keys",
      "Who may call this server.",
      button("New key", () => createKey(session).then(reloadIfChanged), {
        kind: "primary",
        icon: "plus",
      }),
    ),
    view.element,
  );
};
