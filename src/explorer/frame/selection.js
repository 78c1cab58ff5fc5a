/* Says what is selected, what it cost, and which command gives the same numbers. */
import { element, fill, iconButton } from '../base/dom.js';
import {
    formatChange,
    formatCount,
    formatShare,
    formatSpan,
    shellWord,
    US_PER_SECOND,
} from '../base/format.js';
import { comparedCosts, lackOf, partnerOf } from '../model/costs.js';
import { ownerFlags, ownerTitle } from '../model/owners.js';
import { textsOf } from '../model/search.js';

/** @import { App, Part, State } from '../model/state.js' */

/** @param {Pick<App, 'recordings' | 'state'>} app */
export function commandOf({ recordings, state }) {
    const { recording, range, phase, owner } = state;
    const chosen = recordings[recording];
    const other = comparedCosts(recordings, state).other && partnerOf(recordings, state);
    const [from, to] = range?.map((us) => `${us / US_PER_SECOND}s`) ?? [];
    const hidden = textsOf(state.hide).join('|');
    const words = [
        ...(other
            ? ['diff', recordings[0].path, recordings[recording || 1].path]
            : ['report', chosen.path]),
        ...(chosen.cost.name === 'cpu' ? [] : ['--cost', chosen.cost.name]),
        ...chosen.flags,
        ...(range ? ['--from', from, '--to', to] : []),
        ...(phase ? ['--phase', phase] : []),
        ...ownerFlags(other ? [chosen, other] : [chosen], owner),
        ...(state.own
            ? ['--own', ...chosen.rules.added.flatMap((each) => ['--own-code', each])]
            : []),
        ...(hidden ? ['--hide', hidden] : []),
    ];
    return `sect ${words.map(shellWord).join(' ')}`;
}

/** @param {App} app */
function chips({ recordings, state, update }) {
    const recording = recordings[state.recording];
    /** @param {string} text @param {Partial<State>} cleared */
    const chip = (text, cleared) =>
        element(
            'span',
            { className: 'chip', title: text },
            element('span', {}, text),
            iconButton('remove', `Clear ${text}`, () => update(cleared)),
        );
    const list = [
        state.range && chip(formatSpan(...state.range), { range: null }),
        state.phase && chip(`phase ${state.phase}`, { phase: '', marker: null }),
        state.owner && chip(ownerTitle(recording, state.owner), { owner: '' }),
    ].filter(Boolean);
    return list.length ? list : [element('b', {}, 'Whole run')];
}

/** @param {App} app */
function totals({ recordings, state }) {
    const { costs, other, sign } = comparedCosts(recordings, state);
    const { formatCost, cost } = costs.recording;
    const total = element(
        'data',
        { className: 'total', value: String(costs.total) },
        formatCost(costs.total),
    );
    const samples = element(
        'data',
        { className: 'samples', value: String(costs.samples) },
        formatCount(costs.samples, 'sample'),
    );
    const unit = ` ${cost.name === 'cpu' || cost.unit === 'seconds' ? 'of ' : ''}${cost.meaning}${state.range && cost.name === 'live' ? ' of the range' : ''}, `;
    const partner = state.compare && partnerOf(recordings, state);
    if (!other)
        return element(
            'span',
            'totals',
            total,
            unit,
            samples,
            partner && `; ${lackOf(partner, state)}`,
        );
    const before = sign > 0 ? other.total : costs.total;
    const change = sign * (costs.total - other.total);
    const relative = before ? ` (${formatChange(change / before, formatShare)})` : '';
    return element(
        'span',
        'totals',
        total,
        unit,
        samples,
        `; ${formatChange(change, formatCost)}${relative} since ${recordings[0].name}`,
    );
}

/** @param {App} app @returns {Part} */
export function createSelection(app) {
    const node = element('footer', { ariaLabel: 'Selection' });
    let shown = '';
    function render() {
        const line = commandOf(app);
        const key = [line, app.state.recording, app.state.owner, app.state.compare].join();
        if (shown === key) return;
        shown = key;
        fill(
            node,
            ...chips(app),
            totals(app),
            element('span', 'spacer'),
            lackOf(app.recordings[app.state.recording], app.state) ||
                element('code', { title: 'The same, in a terminal' }, line),
        );
    }
    return { node, render };
}
