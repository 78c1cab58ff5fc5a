/* node scripts/pictures.js PAGES PICTURES: for scripts/pictures. Opens each NAME.html of the first
 * folder in Chromium, does what the manual describes, and saves NAME.png in the second. */
import { dragOver, drawn, launch, load, newContext } from '../tests/explorer/browser.js';

const SCENES = {
    async explorer(page) {
        await dragOver(page, 'CPU', 0.45, 0.75);
    },
    async 'explorer-trace'(page) {
        await page.locator('.list.variables .row', { hasText: 'particles.c:' }).first().click();
        await page.getByRole('tab', { name: 'Struct layout' }).click();
    },
    async clusters(page) {
        await page.getByRole('tab', { name: 'Ranks' }).click();
    },
};

const [pages, pictures] = process.argv.slice(2);
const browser = await launch();
const page = await (await newContext(browser)).newPage();
page.on('pageerror', (error) => {
    throw error;
});
for (const [name, act] of Object.entries(SCENES)) {
    await load(page, `${pages}/${name}.html`);
    await act(page);
    await page.mouse.move(0, 0); /* Away from anything that has a tooltip. */
    await drawn(page);
    await page.screenshot({ path: `${pictures}/${name}.png` });
}
await browser.close();
