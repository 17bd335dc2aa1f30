// DOM construction. Strings become text nodes only, and the Content Security Policy forbids parsing
// them as markup.

export type Child = Node | string | false | null | undefined | Child[];
type Tags = HTMLElementTagNameMap;
type Properties<Tag extends keyof Tags> = Partial<Omit<Tags[Tag], "style">> & {
  style?: Partial<CSSStyleDeclaration>;
};

function flattenChildren(child: Child): (Node | string)[] {
  if (Array.isArray(child)) return child.flatMap(flattenChildren);
  return child ? [child] : [];
}

export function setChildren<Parent extends Element>(parent: Parent, ...children: Child[]): Parent {
  parent.replaceChildren(...flattenChildren(children));
  return parent;
}

export function h<Tag extends keyof Tags>(
  tag: Tag,
  { style, ...properties }: Properties<Tag> = {} as Properties<Tag>,
  ...children: Child[]
): Tags[Tag] {
  const element = Object.assign(document.createElement(tag) as Tags[Tag], properties as object);
  Object.assign(element.style, style);
  return setChildren(element, children);
}

export function div(className: string, ...children: Child[]): HTMLDivElement {
  return h("div", { className }, children);
}

export function svg(
  tag: string,
  attributes: Record<string, string>,
  ...children: Child[]
): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return setChildren(element, children);
}

/** Isolates user-supplied text, so that it cannot change the surrounding text direction. */
export function isolateText(text: string): HTMLElement {
  return h("bdi", {}, text);
}

export function pngUrl(base64: string): string {
  return `data:image/png;base64,${base64}`;
}
