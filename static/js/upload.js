// Refuses an oversized upload before it is sent, and sends each file's date, which an upload loses.

const MAX_FILES = 100;
const form = document.getElementById("upload");
const { uploads: input, file_dates: dates } = form.elements;

input.addEventListener("change", () => {
  const files = [...input.files];
  const limit = Number(input.dataset.maxBytes);
  const tooLarge = files.reduce((bytes, file) => bytes + file.size, 0) > limit;
  const problem = tooLarge ? `An upload is at most ${limit / 2 ** 30} GB.` : files.length > MAX_FILES && `Choose at most ${MAX_FILES} files.`;
  input.setCustomValidity(problem ? `${problem} Put them in a zip.` : "");
  input.reportValidity();
  dates.value = files.map((file) => new Date(file.lastModified).toLocaleDateString("sv")).join(" ");
});

form.addEventListener("submit", ({ submitter }) => {
  submitter.textContent = "Uploading…";
});
