// Displays push messages. It has no fetch handler, so it never intercepts a page request.

self.addEventListener("install", () => self.skipWaiting());

self.addEventListener("push", (event) => {
  const { title, body, tag, url } = event.data.json();
  const icon = "{{ static('notifications/icon-192.png') }}";
  event.waitUntil(self.registration.showNotification(title, { body, tag, icon, data: url }));
});

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(clients.openWindow(event.notification.data));
});
