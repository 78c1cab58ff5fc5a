/* The page's metrics against those of 'sect timeline': the same values, and the same refusals. */
import assert from 'node:assert/strict';
import { formatNumber } from '../../src/explorer/base/format.js';
import { pearson, spearman } from '../../src/explorer/base/numbers.js';
import { quoteName } from '../../src/explorer/model/expression.js';
import { measure, namesOf, problemWith, slicesFor } from '../../src/explorer/model/metrics.js';
import { pointOn } from './browser.js';
import {
    check,
    checkPage,
    pageOf,
    press,
    readPage,
    sect,
    sectJson,
    tipAt,
    valueOf,
} from './harness.js';

const STEP_US = 50_000;

function seriesOf(metrics, by, interval = STEP_US) {
    const flags = metrics.flatMap((metric) => ['--metric', metric]);
    return sectJson('timeline', 'base.sect', '--by', by, '--interval', `${interval}us`, ...flags)
        .series;
}

/** `slack` is for the page's 7 digits, and for its lives of whole microseconds. */
function assertSeries(recording, { metric, points, pid, tid }, slack) {
    const owner = tid ? `thread:${tid}` : pid ? `process:${pid}` : '';
    const slices = { start: 0, step: STEP_US, count: Math.ceil(recording.duration / STEP_US) };
    const expected = Array(slices.count).fill(null);
    for (const [start, , value] of points)
        expected[Math.floor((start * 1e6 + 1e-3) / STEP_US)] = value;
    measure(recording, { owner, value: metric, filter: '' }, slices).forEach((value, i) => {
        const agrees =
            expected[i] === null
                ? Number.isNaN(value)
                : Math.abs(value - expected[i]) <= slack(expected[i]);
        assert.ok(agrees, `${metric} of '${owner}' in slice ${i}: ${value}, not ${expected[i]}`);
    });
}

/** Seeded, and over numbers alone, so that both sides must agree to the last digits. */
function randomExpressions(count) {
    let seed = 1;
    const pick = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
    const leaf = () =>
        pick(['0', '1', '2.5', '.5', '7.', '1e3', '1E308', '2e-3', '"queue-depth"', "'rs\\s'"]);
    const make = (depth) => {
        const part = () => (depth ? make(depth - 1) : leaf());
        const chain = () => `${part()}${pick(['+', ' - ', '*', '/', '\t*-', '- -+'])}${part()}`;
        const call = () => `${pick(['min', 'max '])}(${part()},${part()})`;
        return pick([chain, chain, call, leaf, () => `abs(${part()})`, () => `-(${part()})`])();
    };
    return Array.from({ length: count }, () => make(3));
}

check('every_name_has_the_timelines_values', async () => {
    const recording = await readPage(pageOf('base.sect'));
    const metrics = [
        ...namesOf(recording).map(quoteName),
        'faults/cpu',
        '"queue-depth" - 1e9',
        'cpu/(wall-wall)',
    ];
    for (const by of ['thread', 'process', 'all'])
        for (const series of seriesOf(metrics, by))
            assertSeries(recording, series, (value) => 1e-6 * Math.abs(value) + 2e-6);
});

check('random_expressions_have_the_timelines_values', async () => {
    const recording = await readPage(pageOf('base.sect'));
    const all = seriesOf(randomExpressions(300), 'all');
    assert.equal(all.length, 300);
    for (const series of all) assertSeries(recording, series, (value) => 1e-8 * Math.abs(value));
});

check('wrong_expressions_get_the_timelines_answer', async () => {
    const recording = await readPage(pageOf('base.sect'));
    const wrong = [
        ...[
            'cpu/',
            'cpu wall',
            '(cpu',
            'cpu)',
            'CPU',
            '2x',
            '1.2.3',
            '1e',
            '0x10',
            '1e999',
            'é+1',
            '"é"+ +',
        ],
        ...[
            'queue-depth',
            '"open',
            'sqrt(cpu)',
            'constructor(1)',
            'min(cpu)',
            'abs(1,2)',
            'cpu > 1',
            '""',
        ],
        ...[`${'('.repeat(33)}1${')'.repeat(33)}`, `1${'+1'.repeat(500)}`],
    ];
    for (const value of wrong) {
        const stderr = `sect: ${problemWith(recording, { value, filter: '' })}\n`;
        assert.throws(() => sect('timeline', 'base.sect', '--metric', value), { stderr });
    }
});

check('a_filter_keeps_the_slices_of_a_phase', async () => {
    const recording = await readPage(pageOf('base.sect'));
    const slices = { start: 0, step: 100, count: Math.ceil(recording.duration / 100) };
    const seconds = (owner, filter) =>
        measure(recording, { owner, value: 'wall', filter }, slices).reduce(
            (sum, wall) => sum + (wall || 0),
            0,
        );
    const { rows } = sectJson('report', 'base.sect', '--by', 'phase');
    const wallOf = (path) => rows.find(({ name }) => name === path).wall;
    for (const [owner, filter, expected] of [
        ['', 'phase == load', wallOf('load')],
        ['thread#0', 'wall > 0 and phase=="work/step"', wallOf('work/step')],
        ['', 'phase != load and phase != work', seconds('', '') - wallOf('load') - wallOf('work')],
        ['thread#0', 'phase == (none)', seconds('thread#0', '') - wallOf('load') - wallOf('work')],
        ['thread:helper', 'phase == load', 0],
    ])
        assert.ok(Math.abs(seconds(owner, filter) - expected) < 0.001, filter);
    assert.ok(seconds('thread:helper', 'phase == work') > 0);
    assert.match(
        problemWith(recording, { value: '1', filter: 'phase == lod' }),
        /column 10: this recording has no phase 'lod'; it has \(none\), load, work, "work\/step"$/,
    );
});

check('correlations_match_worked_examples', () => {
    assert.ok(Math.abs(pearson([1, 2, 3, 4], [1, 3, 2, 4]) - 0.8) < 1e-12);
    assert.ok(Math.abs(spearman([1, 10, 100, 1000], [5, 5, 6, 900]) - Math.sqrt(0.9)) < 1e-12);
    assert.ok(Number.isNaN(pearson([0.1, 0.1, 0.1], [1, 2, 3])));
});

checkPage('tooltips_and_the_scatter_plot_show_the_timelines_values', async (page, open) => {
    const file = pageOf('base.sect');
    const recording = await readPage(file);
    await open(file, '#view=0,0.1');
    const [{ points }] = seriesOf(['cpu/wall'], 'all', 10_000);
    const tip = await tipAt(page, await pointOn(page, 'CPU', 0.25));
    assert.equal(tip[1], `cpu/wall ${formatNumber(points[2][2])}`);

    await press(page, '0', '4');
    const { step } = slicesFor(recording, [0, recording.duration], 2000);
    const [xs, ys] = seriesOf(['cpu/wall', 'faults/wall'], 'all', step).map((series) =>
        series.points.map((point) => point[2]),
    );
    const known = (_, i) => xs[i] !== null && ys[i] !== null;
    assert.ok(
        Math.abs((await valueOf(page, '.pearson')) - pearson(xs.filter(known), ys.filter(known))) <
            0.01,
    );
    await page.getByLabel('Up', { exact: true }).fill('-3*cpu/wall');
    await press(page);
    assert.equal((await valueOf(page, '.spearman')).toFixed(2), '-1.00');
});
