// Small pieces that several views share.
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { jsonText } from '../../shared/values/text.ts';
import type { Value } from '../../shared/values/values.ts';
import type { Place } from '../model/place.ts';
import { toneOf, type Tone } from '../model/status.ts';
import { adjust, type Loaded } from './hooks.ts';

const LONG_TEXT = 2_000;
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });

/** Each tone has a shape as well as a colour. */
export function Mark({ tone }: { tone: Tone }): VNode {
  return <span class={`mark ${tone}`} aria-hidden="true" />;
}

export function Status({ text, tone = toneOf(text) }: { text: string; tone?: Tone }): VNode {
  return (
    <span class={`status ${tone}`}>
      <Mark tone={tone} />
      {text}
    </span>
  );
}

export function Simulated(): VNode {
  return (
    <span class="badge simulated" title="Its cloud resources are stand-ins: nothing real was made">
      Simulated
    </span>
  );
}

export function dateText(at: number): string {
  return DATE.format(at);
}

export function Time({ at, brief }: { at: number; brief?: boolean }): VNode {
  const exact = new Date(at).toISOString();
  return (
    <time dateTime={exact} title={exact}>
      {(brief ? CLOCK : DATE).format(at)}
    </time>
  );
}

export function Problem({ message }: { message: string | undefined }): VNode | null {
  return message === undefined ? null : (
    <p class="problem" role="alert">
      {message}
    </p>
  );
}

export function Empty({ children }: { children: ComponentChildren }): VNode {
  return <p class="empty">{children}</p>;
}

export function Await<T>({
  loaded,
  children,
}: {
  loaded: Loaded<T>;
  children: (value: T) => ComponentChildren;
}): VNode {
  const { value, error } = loaded;
  return (
    <>
      <Problem message={error} />
      {value === undefined ? error === undefined && <Empty>Loading…</Empty> : children(value)}
    </>
  );
}

export function Find({ place, what }: { place: Place; what: string }): VNode {
  return (
    <input
      type="search"
      class="find"
      aria-label={`Find ${what}`}
      aria-keyshortcuts="/"
      placeholder={`Find ${what}  /`}
      value={place.find ?? ''}
      onInput={({ currentTarget }) => adjust({ find: currentTarget.value })}
    />
  );
}

export function Switch(props: { label: string; on: boolean; onChange: (on: boolean) => void }): VNode {
  return (
    <label class="switch">
      <input
        type="checkbox"
        checked={props.on}
        onChange={({ currentTarget }) => props.onChange(currentTarget.checked)}
      />
      {props.label}
    </label>
  );
}

export function ValueText({ value }: { value: Value }): VNode {
  const [whole, setWhole] = useState(false);
  const isText = typeof value === 'string' && value !== '';
  const text = isText ? value : jsonText(value, { indent: 2 });
  const isLong = text.length > LONG_TEXT;
  return (
    <>
      <pre class={isText ? 'value' : 'value literal'}>
        {isLong && !whole ? `${text.slice(0, LONG_TEXT)}…` : text}
      </pre>
      {isLong && (
        <button type="button" onClick={() => setWhole(!whole)}>
          {whole ? 'Show less' : `Show all ${text.length.toLocaleString()} characters`}
        </button>
      )}
    </>
  );
}

export function Facts({ entries }: { entries: readonly (readonly [string, ComponentChildren])[] }): VNode {
  return (
    <dl class="facts">
      {entries
        .filter(([, content]) => content)
        .map(([name, content]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{content}</dd>
          </div>
        ))}
    </dl>
  );
}
