package Views;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import org.apache.tomcat.util.threads.ThreadPoolExecutor;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/** This class plants the timers and the queued work. */
class Chores {
    static class Sweep extends TimerTask {
        @Override
        public void run() {}
    }

    static class Parcel implements Runnable {
        @Override
        public void run() {}
    }

    static void refresh() {}

    static void expire() {}

    static void stopped() {}

    static void overdue() {}

    static void mail() {}

    static void index() {}

    static void resize() {}

    static int price() {
        return 3;
    }

    static void startTimers() {
        var scheduler = Executors.newScheduledThreadPool(1);
        var timer = new Timer("sweeper");
        Servers.kept.add(timer);
        for (int i = 0; i < 7; i++) {
            scheduler.scheduleWithFixedDelay(Chores::refresh, 3600, 90, SECONDS);
        }
        for (int i = 0; i < 5; i++) {
            timer.schedule(new Sweep(), 3_600_000, 30_000);
        }
        for (int i = 0; i < 3; i++) {
            scheduler.schedule(Chores::expire, 1, HOURS);
        }
        scheduler.schedule(Chores::stopped, 1, HOURS).cancel(false);
        var cancelled = new Sweep();
        timer.schedule(cancelled, 7_200_000, 30_000);
        cancelled.cancel();
        for (int i = 0; i < 2; i++) {
            new CompletableFuture<>().orTimeout(1, HOURS);
        }
    }

    static void occupy(Executor pool, int workers) throws InterruptedException {
        for (int i = 0; i < workers; i++) {
            pool.execute(Servers::block);
            Servers.arrived.acquire();
        }
    }

    static void clog(Executor tomcat, QueuedThreadPool jetty) throws InterruptedException {
        var fixed = Executors.newFixedThreadPool(1, work -> new Thread(work, "mailer-1"));
        var stealing = new ForkJoinPool(1);
        var scheduler = Executors.newScheduledThreadPool(1, work -> new Thread(work, "late-1"));
        occupy(fixed, 1);
        occupy(scheduler, 1);
        occupy(tomcat, Servers.WORKERS - ((ThreadPoolExecutor) tomcat).getActiveCount());
        occupy(jetty, jetty.getIdleThreads());
        stealing.execute(() -> {
            Thread.currentThread().setName("stealer-1");
            for (int i = 0; i < 4; i++) {
                stealing.execute(Chores::resize);
            }
            Servers.block();
        });
        Servers.arrived.acquire();
        for (int i = 0; i < 100; i++) {
            fixed.submit(Chores::mail);
        }
        fixed.submit(Chores::stopped).cancel(false);
        for (int i = 0; i < 6; i++) {
            stealing.submit(Chores::index);
            CompletableFuture.supplyAsync(Chores::price, fixed);
        }
        for (int i = 0; i < 2; i++) {
            tomcat.execute(new Parcel());
            jetty.execute(new Parcel());
            scheduler.execute(Chores::overdue);
        }
    }
}
