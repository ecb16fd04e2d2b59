const books = ["Middlemarch", "Kindred", "Solaris"];
const [title, search] = document.querySelectorAll("input");

function draw() {
  const shown = books.filter((book) => book.toLowerCase().includes(search.value.toLowerCase()));
  const rows = shown.map((book, position) => {
    const remove = Object.assign(document.createElement("button"), { textContent: "Remove" });
    remove.onclick = () => {
      books.splice(position, 1);
      draw();
    };
    const row = document.createElement("li");
    row.append(book, remove);
    return row;
  });
  document.querySelector("#books").replaceChildren(...rows);
}

document.querySelector("#new").onsubmit = (event) => {
  event.preventDefault();
  if (title.value.trim()) books.push(title.value.trim());
  title.value = "";
  draw();
};
search.oninput = draw;
draw();
