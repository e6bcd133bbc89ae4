// HTML that is safe by construction: a plain string placed in a template is always escaped.

export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | false | undefined | Content[];

const escapeText = (text: string) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  return Array.isArray(content) ? content.map(sourceOf).join('') : escapeText(content || '');
}

export function html(parts: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(parts.map((part, at) => part + sourceOf(contents[at])).join(''));
}
