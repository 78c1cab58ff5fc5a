/* One strip: its label, its tools and its canvas. */
import { drag, element, iconButton, swatch } from '../base/dom.js';
import { memo } from '../base/memo.js';
import { clamp } from '../base/numbers.js';
import { tell } from '../frame/toast.js';
import { LAYER_KINDS } from '../layers/kinds.js';
import { quoteName } from '../model/expression.js';
import { HIGHEST_STRIP, laneOf, LOWEST_STRIP, moved } from '../model/layout.js';
import { resolveOwner } from '../model/owners.js';
import { stripsOf } from '../model/presets.js';
import { choosing } from '../model/state.js';
import { drawStrip } from './plots.js';

/** @import { Strip } from '../model/layout.js' */
/** @import { Recording } from '../model/recording.js' */
/** @import { App, State } from '../model/state.js' */
/** @import { Scene } from './plots.js' */

/** @param {App} app @param {number} index @param {Partial<Strip>} changes */
export function changeStrip(app, index, changes) {
    const strips = stripsOf(app.recordings, app.state);
    app.update({ layout: strips.with(index, { ...strips[index], ...changes }) });
}

/**
 * Replaces the strips, and offers to undo that.
 * @param {App} app @param {Partial<State>} changes @param {string} message
 */
export function replaceStrips(app, changes, message) {
    const { preset, layout } = app.state;
    app.update({ ...changes, editing: -1 });
    tell(message, { title: 'Undo', action: () => app.update({ preset, layout, editing: -1 }) });
}

/** @param {number} recording */
export function recordingBadge(recording) {
    return element('b', 'badge', String.fromCharCode('A'.charCodeAt(0) + (recording % 26)));
}

/** @param {App} app @param {number} index */
function tools(app, index) {
    const strips = () => stripsOf(app.recordings, app.state);
    /** @param {Strip[]} layout */
    const arrange = (layout) => app.update({ layout, editing: -1 });
    return element(
        'div',
        'tools',
        iconButton('edit', 'Edit this strip', () => app.update({ editing: index })),
        iconButton('up', 'Move this strip up', () => arrange(moved(strips(), index, index - 1))),
        iconButton('down', 'Move this strip down', () =>
            arrange(moved(strips(), index, index + 1)),
        ),
        iconButton('remove', 'Remove this strip', () =>
            replaceStrips(
                app,
                { layout: strips().toSpliced(index, 1) },
                `Removed ${strips()[index].name}.`,
            ),
        ),
    );
}

/** What a click on the strip's name does: it selects the threads, or shows a counter's marker. @param {App} app @param {Strip} strip */
function choose(app, { layers: [first] }) {
    const recording = app.recordings[first?.recording];
    if (!recording) return;
    const marker = recording.counters.find(({ name }) => quoteName(name) === first.value)?.marker;
    const again = first.owner === app.state.owner && first.recording === app.state.recording;
    const change = marker ? { marker, picked: -1 } : { owner: again ? '' : first.owner };
    app.update({ ...choosing(app.state, first.recording), ...change });
}

/** A thread's id, or a rank's host. @param {Recording} recording @param {string} owner */
function laneDetail(recording, owner) {
    const found = resolveOwner(recording, owner);
    if ('host' in found) return String(found.host);
    return owner.startsWith('thread#') && recording.threads[found.threads[0]]?.id.toString();
}

/** @param {App} app @param {Strip} strip */
function label(app, strip) {
    const [first] = strip.layers;
    const several = app.recordings.length > 1;
    const mixed = strip.layers.some(({ recording }) => recording !== first.recording);
    const recording = app.recordings[first?.recording];
    const detail = recording && first.kind === 'samples' && laneDetail(recording, first.owner);
    const name = element(
        'button',
        { className: 'name', title: strip.name, onclick: () => choose(app, strip) },
        several && first && !mixed && recordingBadge(first.recording),
        element('span', {}, strip.name),
        detail && element('small', {}, detail),
    );
    const keys = strip.layers
        .filter(({ kind }) => LAYER_KINDS[kind].uses.includes('value'))
        .map((layer) => {
            const text = layer.filter.trim() ? `${layer.value} where ${layer.filter}` : layer.value;
            const mark = swatch(`var(--${layer.colour})`);
            const badge = mixed && recordingBadge(layer.recording);
            return element(
                'div',
                { className: 'key', title: text },
                mark,
                badge,
                element('span', {}, text),
            );
        });
    return element('div', 'label', name, ...keys);
}

/** @param {App} app @param {Strip} strip @param {number} index */
function resizer(app, strip, index) {
    const node = element('div', { className: 'resizer', title: 'Drag to resize' });
    node.onpointerdown = (start) => {
        start.preventDefault();
        drag(({ clientY }) => {
            const wanted = Math.round(strip.height + clientY - start.clientY);
            changeStrip(app, index, { height: clamp(wanted, LOWEST_STRIP, HIGHEST_STRIP) });
        });
    };
    return node;
}

/** It stays empty until it first comes into sight. @param {App} app @param {Strip} strip @param {number} index */
export function createStrip(app, strip, index) {
    const canvas = element('canvas', { role: 'img', ariaLabel: strip.name });
    const problems = element('p', 'problem');
    const node = element('div', 'strip', label(app, strip));
    node.style.height = `${strip.height}px`;
    const paint = memo((/** @type {Scene} */ scene, /** @type {unknown[]} */ ..._others) => {
        if (!canvas.parentNode)
            node.append(canvas, problems, tools(app, index), resizer(app, strip, index));
        drawStrip(canvas, scene, strip, app.state);
        problems.textContent = strip.layers
            .flatMap((layer) => scene.plotOf(layer).problem ?? [])
            .join('; ');
    });
    return {
        node,
        strip,
        /** @param {Scene} scene */
        render(scene) {
            const { phase, picked, recording, owner, editing } = app.state;
            const lane = laneOf(strip);
            const isChosen = lane?.owner === owner && lane.recording === recording;
            node.classList.toggle('chosen', editing < 0 ? isChosen : editing === index);
            paint(scene, phase, picked, recording, document.documentElement.dataset.theme);
        },
    };
}
