/* node bench/explorer.js PAGE: opens it in Chromium, and prints lines of 'NAME MILLISECONDS'.
 * A redraw is the main thread's time for one action and its frame: script, layout and painting. */
import { dragOver, drawn, launch, load, newContext, pointOn } from '../tests/explorer/browser.js';

const REPEATS = 9;

const browser = await launch();
const page = await (await newContext(browser)).newPage();
page.setDefaultTimeout(600_000);
page.on('pageerror', (error) => {
    throw error;
});
const session = await page.context().newCDPSession(page);

/** Measures what follows by the clock ('timeTicks'), or by CPU time ('threadTicks'). */
async function useClock(timeDomain) {
    await session.send('Performance.disable');
    await session.send('Performance.enable', { timeDomain });
}

async function metricMs(wanted) {
    const { metrics } = await session.send('Performance.getMetrics');
    return 1000 * metrics.find(({ name }) => name === wanted).value;
}

/** Prints the median time of an action, by the clock and in CPU time. */
async function measure(name, action) {
    for (const [suffix, clock] of Object.entries({ wall: 'timeTicks', cpu: 'threadTicks' })) {
        await useClock(clock);
        const times = [];
        for (let turn = 0; turn < REPEATS; turn++) {
            const before = await metricMs('TaskDuration');
            await action(turn);
            await drawn(page);
            times.push((await metricMs('TaskDuration')) - before);
        }
        console.log(`${name}_${suffix} ${times.sort((a, b) => a - b)[REPEATS >> 1]}`);
    }
}

await load(page, process.argv[2]);
const paintedMs = await page.waitForFunction(
    () => performance.getEntriesByName('first draw')[0]?.startTime,
);
console.log(`first_wall ${await paintedMs.jsonValue()}`);
await useClock('threadTicks');
console.log(`first_cpu ${await metricMs('ProcessTime')}`);
console.log(`thinned ${await page.getByText(/^thinned to/).count()}`);

/* Both stay near the whole run, where there is most to add up. */
const [x, y] = await pointOn(page, 'CPU', 0.9);
await page.mouse.move(x, y);
await measure('zoom', (turn) => page.mouse.wheel(0, turn % 2 ? 20 : -20));
await page.keyboard.press('0');
await dragOver(page, 'CPU', 0.01, 0.9);
await page.mouse.down();
await measure('select', (turn) => page.mouse.move(x + 10 + 10 * turn, y));
await browser.close();
