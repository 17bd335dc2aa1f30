// Callbacks that their owners can remove while another thread calls them.

#ifndef FACESPACE_SERVER_EVENTS_CALLBACK_LIST_H_
#define FACESPACE_SERVER_EVENTS_CALLBACK_LIST_H_

#include <functional>
#include <list>
#include <mutex>
#include <utility>

namespace facespace::events {

// Thread-safe. It must outlive its registrations, and a callback must not create or destroy one.
class CallbackList {
 public:
  // Once the destructor has returned, the callback is not running and is never called again.
  class Registration {
   public:
    Registration(CallbackList& list, std::function<void()> callback) : list_(list) {
      const std::lock_guard lock(list_.mutex_);
      position_ = list_.callbacks_.insert(list_.callbacks_.end(), std::move(callback));
    }
    Registration(const Registration&) = delete;
    Registration& operator=(const Registration&) = delete;
    ~Registration() {
      const std::lock_guard lock(list_.mutex_);
      list_.callbacks_.erase(position_);
    }

   private:
    CallbackList& list_;
    std::list<std::function<void()>>::iterator position_;
  };

  void CallAll() {
    const std::lock_guard lock(mutex_);
    for (const std::function<void()>& callback : callbacks_) callback();
  }

 private:
  std::mutex mutex_;
  std::list<std::function<void()>> callbacks_;
};

}  // namespace facespace::events

#endif  // FACESPACE_SERVER_EVENTS_CALLBACK_LIST_H_
