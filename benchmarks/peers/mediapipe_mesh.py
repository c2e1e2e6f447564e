"""Run by `finding.py` in MediaPipe's environment: FaceMesh on every frame of the clips that are named.

It prints the processor time of a frame, with decoding, and the share of frames with a face.
"""

import json
import sys
import time

import cv2
import mediapipe

cv2.setNumThreads(1)
seconds, found = 0.0, []
for clip in sys.argv[1:]:
    with mediapipe.solutions.face_mesh.FaceMesh(max_num_faces=4) as mesh:
        video = cv2.VideoCapture(clip, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        mesh.process(video.read()[1] * 0)  # loads the networks
        video.set(cv2.CAP_PROP_POS_FRAMES, 0)
        start = time.process_time()
        while (frame := video.read()[1]) is not None:
            found.append(bool(mesh.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)).multi_face_landmarks))
        seconds += time.process_time() - start
print(json.dumps({"seconds": seconds / len(found), "found": sum(found) / len(found)}))
