// Revise one record with `typelink serve`. Run it with Java 17 or later:
//
//     java examples/Revise.java http://127.0.0.1:8000

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.Locale;

public class Revise {
    public static void main(String[] arguments) throws Exception {
        String service = arguments.length > 0 ? arguments[0] : "http://127.0.0.1:8000";
        String text = "\uD83D\uDE97 Lincoln is based in Michigan."; // it opens with an emoji
        int start = text.indexOf("Lincoln");

        // A real program builds this with its JSON library, which also escapes the text.
        String record = String.format(Locale.ROOT, """
            {"text": "%s", "mentions": [{"start": %d, "end": %d, "text": "Lincoln",
              "types": {"ORG": 0.9, "PER": 0.1},
              "links": {"Abraham_Lincoln": 0.5, "Lincoln_Motor_Company": 0.3,
                        "Lincoln,_England": 0.2}}]}
            """, text, start, start + "Lincoln".length());

        // Java counts an emoji as two characters, so ask for its kind of offsets.
        HttpRequest.Builder request = HttpRequest
            .newBuilder(URI.create(service + "/revise?offsets=utf-16"))
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(record));
        String token = System.getenv("TYPELINK_SERVE_TOKEN");
        if (token != null) {
            request.header("Authorization", "Bearer " + token);
        }

        HttpResponse<String> reply =
            HttpClient.newHttpClient().send(request.build(), HttpResponse.BodyHandlers.ofString());
        if (reply.statusCode() != 200) {
            throw new IllegalStateException(reply.statusCode() + " " + reply.body());
        }
        System.out.writeBytes(reply.body().getBytes(StandardCharsets.UTF_8));
        System.out.flush();
    }
}
