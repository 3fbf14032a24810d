// Tells a pager's form from any other, and from now on stops those that order, subscribe or log in.
({privateControls, otherPurpose}) => {
  const OTHER_PURPOSE = new RegExp(`${otherPurpose}|\\b(qty|quantity|step|wizard|vote)|购物车|结算|下单`, 'i');
  // As a field's name, "order" is the order of the rows.
  const ORDER = /\b(order|booking)(form)?\b/i;
  const PAGE_FIELD = /^((cur|current)?_?page_?(no|num|number|index)?|offset|p|pg|pn)$/i;

  const attributes = (node, names) => names.map(name => node.getAttribute(name) || '').join(' ').replaceAll('_', ' ');

  function doesMoreThanPage(form) {
    const fields = [...form.elements];
    // ASP.NET has one form around the whole page, and acts only on the control that was pressed.
    if (fields.some(field => field.name === '__VIEWSTATE')) return false;
    const paths = [form.getAttribute('action'), ...fields.map(field => field.getAttribute('formaction')).filter(Boolean)]
      .map(action => action ? action.split('?')[0] : location.pathname);
    const own = `${paths.join(' ')} ${attributes(form, ['id', 'class', 'name'])}`;
    const words = fields.map(field => `${attributes(field, ['name'])} ${field.type === 'submit' ? field.textContent || field.value : ''}`);
    return fields.some(field => privateControls.includes(field.type)) || ORDER.test(own) || OTHER_PURPOSE.test([own, ...words].join(' '));
  }

  // As in page=2, and in the Page$2 and Page$Next of ASP.NET.
  const hasPageField = form => [...form.elements].some(
    field => (PAGE_FIELD.test(field.name) && /^\d+$/.test(field.value)) || /^Page\$/.test(field.value));

  const forms = {
    last: null,  // that was set off, whether or not it was let through
    doesMoreThanPage,
    hasPageField,
    letThrough(form) {
      forms.last = form;
      return !doesMoreThanPage(form);
    },
  };

  // Before the page's own handlers, which may send the form by a request of their own.
  addEventListener('submit', event => {
    if (forms.letThrough(event.target)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }, true);
  const submit = HTMLFormElement.prototype.submit;  // which fires no event
  HTMLFormElement.prototype.submit = function () {
    if (forms.letThrough(this)) submit.call(this);
  };
  return forms;
}
