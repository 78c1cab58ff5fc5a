/* Waits, and the choice of cost. Each test takes its times from the looks that the recording has. */
import assert from 'node:assert/strict';
import { copyFileSync, cpSync, readdirSync } from 'node:fs';
import { costsOf } from '../../src/explorer/model/costs.js';
import { addToSlices, measure } from '../../src/explorer/model/metrics.js';
import { eachSample } from '../../src/explorer/model/recording.js';
import { holderOf } from '../../src/explorer/model/waits.js';
import { waitRows } from '../../src/explorer/panels/waits.js';
import { pointOn } from './browser.js';
import {
    addressWith,
    assertClose,
    check,
    checkPage,
    pageOf,
    press,
    readPage,
    rowsOf,
    scratch,
    sect,
    sectJson,
    tipAt,
    valueOf,
} from './harness.js';

const EVERYTHING = { range: null, owner: '', phase: '' };

/** The looks that found a thread waiting for this reason, longest first. */
function looksAt(waits, reason) {
    const { samples, spots, causes } = waits;
    const looks = [];
    waits.threads.forEach((_, thread) =>
        eachSample(waits, [thread], [0, Infinity], (i) => {
            if (causes[spots.cause[samples.spot[i]] - 1].reason !== reason) return;
            const [end, length] = [samples.time[i], samples.length[i]];
            looks.push({ thread, start: end - length, length, holder: holderOf(waits, thread, i) });
        }),
    );
    return looks.sort((a, b) => b.length - a.length);
}

/** A range from one part of a look to another, in whole microseconds. */
const rangeIn = ({ start, length }, from, to) =>
    [from, to].map((part) => Math.round(start + part * length));

const journal = async () => (await readPage(pageOf('journal.sect'))).inCost('wait');

check('a_range_takes_its_part_of_a_wait_whatever_was_selected_before', async () => {
    const waits = await journal();
    const [look] = looksAt(waits, 'sleep');
    for (const parts of [
        [0.25, 0.75],
        [0.5, 40],
        [0.75, 41.5],
        [0.1, 0.2],
    ]) {
        const range = rangeIn(look, ...parts);
        const flags = ['--from', `${range[0]}us`, '--to', `${range[1]}us`];
        for (const cost of ['wait', 'elapsed']) {
            const report = sectJson('report', 'journal.sect', '--cost', cost, ...flags);
            const { total, samples } = costsOf(waits.inCost(cost), { ...EVERYTHING, range });
            assert.ok(total > 0);
            assertClose(total, report.total, cost);
            assert.equal(samples, report.samples);
        }
    }
});

check('slices_get_their_parts_of_a_wait_as_in_the_timeline', async () => {
    const waits = await journal();
    const step = waits.interval;
    const slices = { start: 0, step, count: Math.ceil(waits.duration / step) };
    const values = measure(waits, { owner: '', value: 'cost', filter: '' }, slices);
    const words = ['--cost', 'wait', '-m', 'cost', '--by', 'all', '--interval', `${step}us`];
    const [{ points }] = sectJson('timeline', 'journal.sect', ...words).series;
    points.forEach(([, , value], i) => assertClose(values[i], value, `slice ${i}`));

    /* One look of 30 ms that costs 6, as the heat map bins it. */
    const samples = { ends: [1], time: [35], length: [30], longest: [30], spot: [0], cost: [6] };
    const cells = new Float64Array(3);
    addToSlices({ samples }, 0, { start: 0, step: 10, count: 3 }, cells);
    assert.deepEqual([...cells], [1, 2, 2]);
});

check('the_table_of_waits_has_the_reasons_and_locks_of_the_report', async () => {
    const rows = waitRows(costsOf(await journal(), EVERYTHING));
    const sumOf = (test) => rows.filter(test).reduce((sum, { cost }) => sum + cost, 0);
    for (const { name, self, samples } of sectJson('report', 'journal.sect', '--by', 'reason').rows)
        if (samples)
            assertClose(
                sumOf(({ reason }) => reason === name),
                self,
                name,
            );
    const locks = sectJson('report', 'journal.sect', '--by', 'lock').rows;
    const { self } = locks.find(({ name }) => name === 'journal_lock');
    assertClose(
        sumOf(({ object }) => object === 'journal_lock'),
        self,
    );
});

check('a_page_offers_the_costs_that_its_recording_has', async () => {
    const namesIn = async (name) => (await readPage(pageOf(name))).costs.map((each) => each.name);
    assert.deepEqual(await namesIn('journal.sect'), ['cpu', 'wait', 'blocked', 'wall', 'elapsed']);
    sect('record', '--no-waits', '-o', 'unobserved.sect', 'true');
    assert.deepEqual(await namesIn('unobserved.sect'), ['cpu']);
    assert.throws(() => pageOf('unobserved.sect', '--cost', 'wait'), /--no-waits/);
});

check('idle_threads_are_thinned_before_blocked_ones', async (running) => {
    pageOf('journal.sect');
    const folder = `${scratch}/crowd.sect`;
    cpSync(`${scratch}/journal.sect`, folder, { recursive: true });
    const files = readdirSync(folder).filter((name) => /\.(process|observed)$/.test(name));
    const copies = Math.ceil(510e3 / sectJson('report', 'crowd.sect', '--cost', 'wait').samples);
    if (copies > 1000) return running.skip('the observer took too few looks');
    for (let copy = 0; copy < copies; copy++)
        for (const name of files) copyFileSync(`${folder}/${name}`, `${folder}/${copy}x${name}`);

    const recording = await readPage(pageOf('crowd.sect'));
    assert.match(recording.warnings.join(), /thinned to 1 in 2 of \d+ samples of the cost wait/);
    for (const cost of ['wait', 'blocked']) {
        const report = sectJson('report', 'crowd.sect', '--cost', cost);
        const { total, samples } = costsOf(recording.inCost(cost), EVERYTHING);
        assertClose(total, report.total, cost);
        assert.equal(samples, report.samples);
        assert.equal(recording.inCost(cost).samples.time.length < samples, cost === 'wait');
    }
});

checkPage('a_run_that_mostly_waited_opens_there_and_costs_can_be_switched', async (page, open) => {
    const totalOf = (cost) => sectJson('report', 'journal.sect', '--cost', cost).total;
    pageOf('journal.sect');
    sect('view', 'journal.sect', '--no-open');
    await open(`${scratch}/journal.html`, '#panel=functions');
    assert.equal(await page.getByLabel('Cost').inputValue(), 'blocked');
    assertClose(await valueOf(page, 'footer .total'), totalOf('blocked'));
    const names = (await rowsOf(page, 'functions')).map(({ name }) => name);
    assert.ok(names.includes('add_entry') && !names.includes('await_work'), names.join());

    await press(page, 'c');
    assertClose(await valueOf(page, 'footer .total'), totalOf('wall'));
    assert.match(await page.locator('footer code').textContent(), /--cost wall/);
    await addressWith(page, /cost=wall/);
    await page.getByLabel('Cost').selectOption('cpu');
    await addressWith(page, /cost=cpu/);
    await page.waitForFunction(
        () => !document.querySelector('footer code').textContent.includes('--cost'),
    );
    assertClose(await valueOf(page, 'footer .total'), totalOf('cpu'));
});

checkPage('pointing_at_a_wait_shows_its_lock_holder_and_stack', async (page, open) => {
    const waits = await journal();
    /* The one that is most nearly alone in its time: running, or waiting for a CPU, may lie over some. */
    function others(look) {
        const selection = {
            ...EVERYTHING,
            owner: `thread#${look.thread}`,
            range: rangeIn(look, 0, 20),
        };
        const running = costsOf(waits.inCost('cpu'), selection).total;
        const rows = waitRows(costsOf(waits, { ...selection, range: rangeIn(look, 0.25, 0.75) }));
        return (
            rows
                .filter(({ object }) => object !== 'journal_lock')
                .reduce((sum, { cost }) => sum + cost, running) / look.length
        );
    }
    const [look] = looksAt(waits, 'lock')
        .filter(({ holder }) => holder >= 0)
        .sort((a, b) => others(a) - others(b));
    const lane = {
        name: 'Lane',
        height: 100,
        layers: [{ kind: 'samples', owner: `thread#${look.thread}` }],
    };
    const address = new URLSearchParams({
        cost: 'cpu',
        view: rangeIn(look, 0.25, 0.75)
            .map((us) => us / 1e6)
            .join(),
        layout: JSON.stringify({ format: 'sect-layout', version: 1, strips: [lane] }),
    });
    await open(pageOf('journal.sect'), `#${address}`);
    const tip = await tipAt(page, await pointOn(page, 'Lane', 0.5, 10));
    for (const line of [
        'waits for journal_lock',
        `held by journal (${waits.threads[look.holder].id})`,
        '← add_entry',
    ])
        assert.ok(tip.includes(line), `${line}: ${tip.join('; ')}`);
});
