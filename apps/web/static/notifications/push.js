// Subscribes this browser to its push service, then submits the subscription as a form.

const form = document.getElementById("push");
const button = document.getElementById("enable-push");

async function createSubscription() {
  // Must come first, because Safari prompts only during the click's transient activation.
  if ((await Notification.requestPermission()) !== "granted") {
    throw new Error("Allow notifications for this site in the browser’s settings, then try again.");
  }
  await navigator.serviceWorker.register(form.dataset.serviceWorkerUrl);
  const { pushManager } = await navigator.serviceWorker.ready;
  // An existing subscription may belong to another account, or use a previous application server key.
  await (await pushManager.getSubscription())?.unsubscribe();
  const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: form.dataset.key });
  return subscription.toJSON();
}

async function enablePush() {
  button.disabled = true;
  try {
    const { endpoint, keys } = await createSubscription();
    for (const [name, value] of Object.entries({ endpoint, ...keys })) {
      form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
    }
    form.action = `${form.dataset.enableUrl}#push`;
    form.submit();
  } catch (error) {
    form.querySelector(".notice").textContent = `Push is still off. ${error.message}`;
    button.disabled = false;
  }
}

if (button && "PushManager" in window && "serviceWorker" in navigator) {
  button.hidden = false;
  document.getElementById("push-unsupported").hidden = true;
  button.addEventListener("click", enablePush);
}
