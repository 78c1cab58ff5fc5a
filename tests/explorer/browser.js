/* Opens pages in the system's Chromium. The tests and the benchmark share it. */
import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

const VIEWPORT = { width: 1440, height: 900 };

/** The browser that CHROMIUM names, or the first on PATH; or undefined. */
export function findBrowser() {
    const names = ['chromium', 'chromium-browser', 'google-chrome'];
    const places = process.env.PATH.split(':').flatMap((folder) =>
        names.map((name) => `${folder}/${name}`),
    );
    return process.env.CHROMIUM ?? places.find(existsSync);
}

export function launch() {
    return chromium.launch({ executablePath: findBrowser(), args: ['--disable-gpu'] });
}

export function newContext(browser) {
    return browser.newContext({ viewport: VIEWPORT, offline: true });
}

/** Resolves when the page has first been drawn. */
export async function load(page, file, hash = '') {
    await page.goto('about:blank');
    await page.goto(pathToFileURL(file).href + hash);
    await page.waitForSelector('footer .total, [role=alert]');
}

/** Resolves when what the last action changed has been drawn. */
export function drawn(page) {
    return page.evaluate(
        () => new Promise((done) => requestAnimationFrame(() => setTimeout(done))),
    );
}

/** A point of a strip: `along` is from 0 to 1, and `down` is in pixels. */
export async function pointOn(page, name, along, down = 10) {
    const axis = await page.locator('.ruler canvas').boundingBox();
    const strip = await page
        .locator('.strip', { has: page.getByTitle(name, { exact: true }) })
        .first()
        .boundingBox();
    return [axis.x + along * axis.width, strip.y + down];
}

export async function dragOver(page, name, from, to) {
    await page.mouse.move(...(await pointOn(page, name, from)));
    await page.mouse.down();
    await page.mouse.move(...(await pointOn(page, name, to)));
    await page.mouse.up();
    await drawn(page);
}
