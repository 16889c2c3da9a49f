;; Each pile hangs from a Var, which the functions that use it also refer to.
(ns shop.core)

(defrecord Session [token])
(defrecord Quote [prices])
(defrecord Mail [body])

(def total 10000)
(def sessions (atom {}))
(def quote-for (memoize (fn [_] (->Quote (double-array 30)))))
(def mailer (agent nil))
(def server-is-up (promise))

(defn deliver-mail [_ _] @server-is-up)

(defn serve [id]
  (swap! sessions assoc id (->Session (byte-array 200)))
  (quote-for id)
  (send-off mailer deliver-mail (->Mail (byte-array 200))))

(run! serve (range total))
(System/gc)
(println (format "{\"pid\": %d, \"count\": %d}" (.pid (java.lang.ProcessHandle/current)) total))
(read-line)
(System/exit 0)
