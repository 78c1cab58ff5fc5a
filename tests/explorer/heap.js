/* The live heap, on a program whose every allocation is known and recorded. */
import assert from 'node:assert/strict';
import { costsOf } from '../../src/explorer/model/costs.js';
import { largestSites, liveOver, worstChurn } from '../../src/explorer/model/heap.js';
import { drawn, pointOn } from './browser.js';
import {
    assertClose,
    check,
    checkPage,
    click,
    pageOf,
    readPage,
    rowsOf,
    sectJson,
    shellJson,
    valueOf,
} from './harness.js';

const EVERYTHING = { range: null, owner: '', phase: '' };
const MIB = 1 << 20;

const readLive = async () => (await readPage(pageOf('known.sect'))).inCost('live');

/** The first moment after the function `holds` has allocated all of its blocks. */
function endOfHolding({ instances }) {
    return instances.start[0] + instances.length[0] + 1;
}

check('what_is_live_at_a_moment_is_what_the_program_held_and_the_report_gives', async () => {
    const live = await readLive();
    const totalOf = (name, range) =>
        costsOf(live, { ...EVERYTHING, range }).byFunction.total[
            live.functions.findIndex((each) => each.name === name)
        ];
    const held = endOfHolding(live);
    assert.deepEqual(
        ['holds', 'leaks', 'maps', 'churns'].map((name) => totalOf(name, [0, held])),
        [5000 * 1000, 3000 * 100, 2 * MIB, 0],
    );
    assert.equal(totalOf('holds', null), 0);

    const { born } = live.samples.lives;
    const moments = [born[1] + 1, born[5], born[born.length >> 1], held, live.duration + 5];
    for (const range of moments.flatMap((to) => [
        [0, to],
        [to >> 1, to],
    ])) {
        const flags = ['--cost', 'live', '--from', `${range[0]}us`, '--to', `${range[1]}us`];
        const { total } = sectJson('report', 'known.sect', ...flags);
        assertClose(costsOf(live, { ...EVERYTHING, range }).total, total, flags.join(' '));
    }
});

check('the_graph_of_the_heap_has_each_site_s_bytes', async () => {
    const live = await readLive();
    const held = endOfHolding(live);
    const threads = live.threads.map((_, i) => i);
    const bytesOf = (hide) => {
        const sites = largestSites(live, hide);
        const rows = liveOver(live, threads, [held - 1, held], 1, sites);
        return sites.groups.map(({ name }, i) => [name, rows[i][0]]);
    };
    const sumOf = (rows) => rows.reduce((sum, [, bytes]) => sum + bytes, 0);
    assertClose(sumOf(bytesOf('')), costsOf(live, { ...EVERYTHING, range: [0, held] }).total);
    /* Which sites are named goes by how long each block lived, but nothing outlives the mapping. */
    assert.equal(sumOf(bytesOf('').filter(([name]) => name === 'maps')) % MIB, 0);
    assert.ok(bytesOf('').some(([name]) => name === 'maps'));
    assert.ok(!bytesOf('maps').some(([name]) => name === 'maps'));
    assert.equal(worstChurn(live, '').name, 'churns');
});

checkPage(
    'a_click_on_the_heap_gives_what_was_live_and_brief_blocks_are_pointed_out',
    async (page, open) => {
        const held = endOfHolding(await readLive());
        await open(
            pageOf('known.sect'),
            `#panel=functions&view=${(held - 40) / 1e6},${held / 1e6}`,
        );
        await page.mouse.click(...(await pointOn(page, 'Live heap (sampled)', 0.5, 50)));
        await drawn(page);
        const command = await page.locator('footer code').textContent();
        assert.match(command, /--cost live --from 0s --to /);
        assert.equal(
            await page.locator('[role=tab][aria-selected=true]').textContent(),
            'Flame graph',
        );
        assertClose(await valueOf(page, 'footer .total'), shellJson(command).total);
        assert.ok((await valueOf(page, 'footer .total')) > 2 * MIB);

        await click(page, page.getByRole('tab', { name: 'Heap' }));
        const rows = await rowsOf(page, 'sites');
        const [churns, leaks] = ['churns', 'leaks'].map((site) =>
            rows.find(({ name }) => name === site),
        );
        assertClose(churns.allocations, 2000);
        assert.deepEqual([churns.allocated, churns.live], [200000, 0]);
        /* A busy machine can keep a few blocks waiting for longer. */
        assert.ok(churns.pointed > 1000);
        assert.deepEqual([leaks.temporary, leaks.live], [0, 300000]);
    },
);
