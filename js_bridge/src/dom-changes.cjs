// Changes to a document that no user would see. The functions go into a browser as text, so they use nothing around them.
'use strict';

/**
 * Can be called again and again, and adds only what is missing.
 * @param {any} body
 * @param {string[]} changes
 */
function changeDocument(body, changes) {
  const mark = 'data-assertiva-added';
  /** @param {string} tag */
  const made = (tag) => {
    const element = body.ownerDocument.createElement(tag);
    element.setAttribute(mark, '');
    return element;
  };
  if (changes.includes('wrapper') && !body.querySelector(`[${mark}="wrapper"]`)) {
    const wrapper = made('div');
    wrapper.setAttribute(mark, 'wrapper');
    wrapper.style.display = 'contents';
    // Moving an element takes the focus from it, and loads a frame again.
    const moved = [...body.children].filter((child) => child.localName !== 'script');
    if (moved.length && !body.querySelector(':focus, iframe')) {
      wrapper.append(...moved);
      body.prepend(wrapper);
    }
  }
  for (const element of body.querySelectorAll(`:not([${mark}])`)) {
    if (element.namespaceURI !== body.namespaceURI || element.closest('select, datalist, picture, [contenteditable]')) {
      continue;
    }
    if (changes.includes('class') && element.className && !element.classList.contains('assertiva-added')) {
      element.classList.add('assertiva-added');
    }
    const first = element.firstElementChild;
    if (changes.includes('sibling') && first && !element.querySelector(`:scope > [${mark}]`)) {
      const sibling = made(['div', 'span'].includes(first.localName) ? first.localName : 'template');
      sibling.style.setProperty('display', 'none', 'important');
      first.before(sibling);
    }
  }
}

/**
 * For a browser: keeps the changes in place while the page renders.
 * @param {typeof changeDocument} change
 * @param {string[]} changes
 */
function keepChanging(change, changes) {
  const page = /** @type {any} */ (globalThis);
  page.addEventListener('DOMContentLoaded', () => {
    let rounds = 0;
    const apply = () => {
      // A page that undoes each change at once must not be kept busy for ever.
      if (page.document.body && rounds++ < 10000) change(page.document.body, changes);
      observer.takeRecords();
    };
    const observer = new page.MutationObserver(apply);
    observer.observe(page.document, { childList: true, subtree: true, attributeFilter: ['class'] });
    apply();
  });
}

module.exports = { changeDocument, keepChanging };
